"""How much each on-chip buffer holds. No compiled program names its chip, so what no report states is assumed."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from viewer.core.model.kernel_code import KernelCode

A2_OR_A3, ASCEND_950 = "Ascend A2/A3", "Ascend 950"
_CAPACITY_KIB = {
    A2_OR_A3: {"UB": 192, "L1": 512, "L0A": 64, "L0B": 64, "L0C": 128},
    ASCEND_950: {"UB": 248, "L1": 512, "L0A": 64, "L0B": 64, "L0C": 256},
}
"""From the compiler's configuration of each chip."""


def with_capacities(
    kernels: Sequence[KernelCode],
    stated: Mapping[str, int],
    *,
    likely_chip: str = A2_OR_A3,
    withheld: Mapping[str, int] | None = None,
) -> tuple[KernelCode, ...]:
    """Give one program's kernels the `stated` bytes of each buffer, and for the others those of the chip that fits.

    A chip fits if it has what is stated and every address that is used. `withheld` is what the compiler keeps back.
    """
    highest: dict[str, int] = {}
    for kernel in kernels:
        for buffer, end in kernel.allocations.highest_addresses.items():
            highest[buffer] = max(end, highest.get(buffer, 0))
    chip, assumed = "", {}
    for name in sorted(_CAPACITY_KIB, key=lambda name: name != likely_chip):
        sizes = {buffer: 1024 * kib - (withheld or {}).get(buffer, 0) for buffer, kib in _CAPACITY_KIB[name].items()}
        if all(highest.get(buffer, 0) <= size == stated.get(buffer, size) for buffer, size in sizes.items()):
            chip, assumed = name, sizes
            break

    def told(kernel: KernelCode) -> KernelCode:
        return replace(
            kernel,
            capacity_bytes={**stated, **kernel.capacity_bytes},
            assumed_chip=chip,
            assumed_capacity_bytes=assumed,
            else_path=kernel.else_path and told(kernel.else_path),
        )

    return tuple(map(told, kernels))
