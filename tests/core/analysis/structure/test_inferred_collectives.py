"""Which group a collective is in, where no marker says."""

from tests.core.analysis.structure.synthetic import BACKWARD, EMBEDDING, LAYER, Kernel, labels_of, plain


def test_a_collective_of_every_layer_stays_in_it_and_a_bucket_of_gradients_does_not(tmp_path):
    sharded, bucket = Kernel("hcom_allReduce_", stream=3), Kernel("hcom_allReduce_", stream=4)
    backward = [[*plain(BACKWARD[:5]), sharded, *[bucket] * (turn == 3), *plain(BACKWARD[5:])] for turn in range(8)]
    step = [
        *plain([*EMBEDDING, *LAYER * 8, "RmsNorm", "MatMulV3", "SoftmaxCrossEntropyWithLogits", "Fill"]),
        *(kernel for layer in backward for kernel in layer),
        *plain(["EmbeddingDenseGrad", "ApplyAdamW"]),
    ]
    labels, kernels = labels_of(tmp_path, step * 3), step * 3
    assert [labels.layer[row] for row, kernel in enumerate(kernels) if kernel is sharded] == [*range(8)][::-1] * 3
    assert [(labels.layer[row], labels.module[row]) for row, one in enumerate(kernels) if one is bucket] == [
        (-1, "")
    ] * 3
