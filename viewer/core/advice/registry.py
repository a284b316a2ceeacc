"""Every advice rule."""

from viewer.core.advice.collectives import exposed_transfer, late_peer
from viewer.core.advice.fusion import head, known_chains, optimizer, other_chains, repeated_work
from viewer.core.advice.graphs import (
    batch_barrier,
    many_to_many,
    repeated_copy,
    several_tiles,
    small_loads,
    small_tasks,
    spills,
    waves,
)
from viewer.core.advice.host import (
    compilation,
    data_loader,
    garbage_collection,
    graph_update,
    host_bound,
    synchronisation,
)
from viewer.core.advice.kernels import ai_cpu, block_imbalance, conversions, few_blocks, frequency_drop, low_efficiency
from viewer.core.advice.rule import AdviceRule
from viewer.core.messages import N_

SPILLS = "spills"
RULES = (
    AdviceRule(SPILLS, N_("Tiles that spill"), spills.suggest),
    AdviceRule("waves", N_("Tasks that leave cores idle"), waves.suggest),
    AdviceRule("small_tasks", N_("Very short tasks"), small_tasks.suggest),
    AdviceRule("small_loads", N_("Many small loads"), small_loads.suggest),
    AdviceRule("several_tiles", N_("Tiles to change together"), several_tiles.suggest),
    AdviceRule("batch_barrier", N_("Waits between batches"), batch_barrier.suggest),
    AdviceRule("many_to_many", N_("All-to-all dependencies"), many_to_many.suggest),
    AdviceRule("repeated_copy", N_("Repeated loads"), repeated_copy.suggest),
    AdviceRule("host_bound", N_("Slow launches"), host_bound.suggest),
    AdviceRule("synchronisation", N_("Waits for the device"), synchronisation.suggest),
    AdviceRule("data_loader", N_("Data loading"), data_loader.suggest),
    AdviceRule("garbage_collection", N_("Garbage collection"), garbage_collection.suggest),
    AdviceRule("compilation", N_("Operator compilation"), compilation.suggest),
    AdviceRule("graph_update", N_("Updates to a captured graph"), graph_update.suggest),
    AdviceRule("ai_cpu", N_("Operators on the AI CPU"), ai_cpu.suggest),
    AdviceRule("heavy_head", N_("A heavy head after the layers"), head.suggest),
    AdviceRule("repeated_work", N_("Work that every layer repeats"), repeated_work.suggest),
    AdviceRule("fused_operator", N_("Chains that have a fused operator"), known_chains.suggest),
    AdviceRule("fused_optimizer", N_("Unfused optimizers"), optimizer.suggest),
    AdviceRule("elementwise_chain", N_("Other elementwise chains"), other_chains.suggest),
    AdviceRule("conversions", N_("Format and dtype conversions"), conversions.suggest),
    AdviceRule("few_blocks", N_("Kernels on too few cores"), few_blocks.suggest),
    AdviceRule("block_imbalance", N_("Uneven blocks"), block_imbalance.suggest),
    AdviceRule("low_efficiency", N_("Slow matmuls"), low_efficiency.suggest),
    AdviceRule("late_peer", N_("Late ranks"), late_peer.suggest),
    AdviceRule("exposed_transfer", N_("Communication without overlap"), exposed_transfer.suggest),
    AdviceRule("frequency_drop", N_("Clock drops"), frequency_drop.suggest),
)
