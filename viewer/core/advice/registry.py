"""Every advice rule, under the name that its output gives it."""

from viewer.core.advice.collectives import exposed_transfer, late_peer
from viewer.core.advice.graphs import batch_barrier, many_to_many, repeated_copy, small_tasks, waves
from viewer.core.advice.host import (
    compilation,
    data_loader,
    garbage_collection,
    graph_update,
    host_bound,
    synchronisation,
)
from viewer.core.advice.kernels import ai_cpu, block_imbalance, conversions, few_blocks, frequency_drop, low_efficiency
from viewer.core.advice.rule import Rule

RULES: dict[str, Rule] = {
    "waves": waves.suggest,
    "small_tasks": small_tasks.suggest,
    "batch_barrier": batch_barrier.suggest,
    "many_to_many": many_to_many.suggest,
    "repeated_copy": repeated_copy.suggest,
    "host_bound": host_bound.suggest,
    "synchronisation": synchronisation.suggest,
    "data_loader": data_loader.suggest,
    "garbage_collection": garbage_collection.suggest,
    "compilation": compilation.suggest,
    "graph_update": graph_update.suggest,
    "ai_cpu": ai_cpu.suggest,
    "conversions": conversions.suggest,
    "few_blocks": few_blocks.suggest,
    "block_imbalance": block_imbalance.suggest,
    "low_efficiency": low_efficiency.suggest,
    "late_peer": late_peer.suggest,
    "exposed_transfer": exposed_transfer.suggest,
    "frequency_drop": frequency_drop.suggest,
}
