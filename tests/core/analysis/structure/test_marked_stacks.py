"""Which modules of a synthetic model are its layers."""

import pytest

from tests.builders import write
from tests.core.analysis.structure.recording import Recording, labels_of, phases_of

ATTENTION, MLP = ("SelfAttention", ["Linear", "Linear"]), ("MLP", ["Linear", "GELU", "Linear"])
EXPERTS = ("Moe", ["Linear", *[MLP] * 8])
BLOCK = ("Cell", ["Conv2d", "BatchNorm2d", "ReLU", "Conv2d"])
STEM = ["Conv2d", "ReLU"]


def layer(kind="Zed", mixer=ATTENTION, mlp=MLP):
    return kind, ["RMSNorm", mixer, "RMSNorm", mlp]


def sequential(*children):
    return "Sequential", list(children)


def stage(count):
    return "Stage", [*[layer()] * count, ("Merging", ["LayerNorm", "Linear"])]


MODELS = {
    "plain": (["Embedding", *[layer()] * 5, "RMSNorm", "Linear"], (5,)),
    "two layers": (["Embedding", layer(), layer(), "Linear"], (2,)),
    "two layers of experts": ([layer(mlp=EXPERTS)] * 2, (2,)),
    "experts directly in a layer": ([("Zed", ["RMSNorm", ATTENTION, "Linear", *[MLP] * 8])] * 2, (2,)),
    "alternating": ([layer("Sliding"), layer("Full")] * 3, (6,)),
    "hybrid": ([*[layer("Mamba", ("Mixer", ["Conv1d"]))] * 3, layer()] * 2, (8,)),
    "one dense layer first": ([layer("First"), *[layer(mlp=EXPERTS)] * 4], (5,)),
    "dense, then experts": ([*[layer("First")] * 3, *[layer(mlp=EXPERTS)] * 5], (3, 5)),
    "two towers": ([("Vision", [layer("Vit")] * 4), "Linear", ("Text", [layer()] * 3)], (4, 3)),
    "encoder and decoder of one class": ([("Half", ["Embedding", *[layer()] * n, "RMSNorm"]) for n in (4, 2)], (4, 2)),
    "a model and its reference": ([("Lm", [("Body", ["Embedding", *[layer()] * 4]), "Linear"])] * 2, (4, 4)),
    "three models": ([("Lm", [("Body", ["Embedding", *[layer()] * 4]), "Linear"])] * 3, (4, 4, 4)),
    "deep experts": ([layer(mlp=("Moe", ["Linear", *[("Expert", ["RMSNorm", MLP])] * 8]))] * 3, (3,)),
    "wrapped in turns": ([("Checkpointed", [layer()]), layer()] * 2, (4,)),
    "halves with no layer around them": ([ATTENTION, MLP] * 3, (3,)),
    "stages in containers": ([*STEM, *(sequential(*[BLOCK] * count) for count in (3, 4, 6, 3)), "Linear"], (16,)),
    "a stage of one block": ([*STEM, *(sequential(*[BLOCK] * count) for count in (1, 2, 2, 1)), "Linear"], (6,)),
    "one block in each stage": ([*STEM, *[sequential(BLOCK)] * 4, "Linear"], (4,)),
    "stages of a class": ([*STEM, stage(2), stage(2), stage(6), stage(2)], (12,)),
    "containers as layers": ([sequential("Linear", "ReLU", "Dropout")] * 4, (4,)),
    "features and classifier": ([sequential(*STEM * 5), sequential(*["Linear", "ReLU"] * 3)], ()),
    "two small heads": ([("Trunk", STEM * 9), *[("Head", ["Linear", "ReLU"])] * 2], ()),
    "one layer": (["Embedding", layer(), "Linear"], ()),
}


@pytest.mark.parametrize(("modules", "stacks"), MODELS.values(), ids=MODELS)
def test_stacks(tmp_path, modules, stacks):
    recording = Recording()
    recording.forward(("Wrapper", [("Model", modules)]))
    labels = recording.labels(tmp_path)
    assert labels.stacks == stacks
    layers = labels.layer[labels.layer >= 0].tolist()
    assert layers == sorted(layers)
    assert set(layers) == set(range(sum(stacks)))


def test_peers_share_a_name_and_keep_their_paths(tmp_path):
    recording, block = Recording(), ("Zed", ["RMSNorm", ATTENTION, "RMSNorm"])
    recording.forward(("Model", ["Embedding", block, ("Sharded", [block]), ("Head", ["Linear"])]))
    labels = recording.labels(tmp_path)
    within = ["RMSNorm", "SelfAttention/Linear", "SelfAttention/Linear (2)", "RMSNorm (2)"]
    assert labels.module.tolist() == ["Embedding_0", *within, *within, "Head_0/Linear_4"]
    assert labels.path[7] == "Model_0/Sharded_0/Zed_1/SelfAttention_1/Linear_3"


@pytest.mark.parametrize("name", ["layer_{}", "Block {}", "model.layers.{}", "DecoderLayer{}"])
def test_a_users_ranges_are_layers(tmp_path, name):
    recording = Recording()
    for number in range(3):
        with recording.range(name.format(number)):
            recording.launch("a", "b", "c")
    recording.launch("head")
    labels = recording.labels(tmp_path)
    assert (labels.stacks, labels.layer.tolist()) == ((3,), [0, 0, 0, 1, 1, 1, 2, 2, 2, -1])


def test_modules_may_nest_to_any_depth(tmp_path):
    recording, module = Recording(), "Linear"
    for _ in range(150):
        module = ("Tree", [module, "ReLU"])
    recording.forward(module)
    assert recording.labels(tmp_path).path[0].count("/") == 63


def test_scopes_give_phases_and_layers(tmp_path):
    cell = "Default/network-Net/layers-CellList/{}-Zed"
    inside = ["norm-RMSNorm/RmsNorm-op1", "attention-Attention/wq-Linear/MatMul-op2"]
    names = [
        f"{cell.format(2)}/attention-Attention/Cast-op9",
        *(f"Kernel::KernelLaunch::{cell.format(number)}/{end}" for number in range(3) for end in inside),
        f"recompute_{cell.format(2)}/{inside[0]}",
        f"Gradients/{cell.format(2)}/norm-RMSNorm/gradRmsNorm-expand/RmsNormGrad-op3",
        "Default/MemSet-op4",
        "Default/optimizer-AdamW/Assign-op5",
    ]
    rows = (f"{name},{10 * place + 10},5" for place, name in enumerate(names))
    labels = labels_of(write(tmp_path / "kernel_details.csv", "Name,Start Time(us),Duration(us)", *rows))
    assert (labels.stacks, phases_of(labels)) == ((3,), "FFFFFFFRB-O")
    assert labels.layer.tolist() == [2, 0, 0, 1, 1, 2, 2, 2, 2, -1, -1]
    assert labels.module.tolist()[6:9] == ["attention-Attention/wq-Linear", "norm-RMSNorm", "norm-RMSNorm"]
