"""Which operation of a kernel reads what another wrote."""

from collections import defaultdict

import numpy as np

from viewer.core.model.arrays import NONE, Ints, number_rows
from viewer.core.model.kernel_code import KernelCode
from viewer.core.model.program import Leaf
from viewer.core.progress import checkpoint


def data_flow(kernel: KernelCode, leaf: Leaf | None) -> tuple[Ints, Ints]:
    """The writers and the readers, as rows of the statements. A leaf names its tensors, which is the surer way."""
    pairs = _by_bytes(kernel) if leaf is None else _by_tensor(kernel, leaf)
    writer, reader = np.array(pairs, np.int64).reshape(-1, 2).T
    return writer[writer < reader], reader[writer < reader]


def _by_tensor(kernel: KernelCode, leaf: Leaf) -> list[tuple[int, int]]:
    rows = np.flatnonzero(kernel.statements.is_operation)
    row_of = dict(zip(kernel.statements.ident[rows].tolist(), rows.tolist(), strict=True))
    writers: defaultdict[int, set[int]] = defaultdict(set)
    pairs: list[tuple[int, int]] = []
    for operator in leaf.operators:
        checkpoint()
        sources = {writer for tensor in operator.inputs for writer in writers[tensor.magic]}
        if (row := row_of.get(operator.magic)) is not None:  # or it is a view, which passes its sources on
            pairs += [(source, row) for source in sources]
            sources = {row}
        for tensor in operator.outputs:
            writers[tensor.magic] |= sources
    return pairs


def _by_bytes(kernel: KernelCode) -> list[tuple[int, int]]:
    """Memory is cut into segments wherever a range begins or ends. An operation lists its reads first."""
    accesses, count = kernel.accesses, len(kernel.accesses.statement)
    end = np.where(accesses.storage == NONE, accesses.end, accesses.begin + 1)
    cuts, _firsts = number_rows(
        np.tile(accesses.buffer.ids, 2), np.tile(accesses.storage, 2), np.concatenate([accesses.begin, end])
    )
    last_writer = np.full(2 * count, NONE)
    columns = (accesses.statement, accesses.writes, cuts[:count], cuts[count:])
    pairs: list[tuple[int, int]] = []
    for row, writes, low, high in zip(*(column.tolist() for column in columns), strict=True):
        checkpoint()
        if writes:
            last_writer[low:high] = row
        else:
            pairs += [(writer, row) for writer in set(last_writer[low:high].tolist()) if writer != NONE]
    return pairs
