"""Small synthetic PyPTO 3 build folders, in the forms that the compiler and its assembler write."""

from tests.builders import write

PREAMBLE = """\
#include "pto/pto-inst.hpp"
using namespace pto;

static AICORE inline void ptoas_auto_sync_tail(
    PTOAutoSyncTailMode mode = PTOAutoSyncTailMode::kBarrierAll) {
  set_flag(PIPE_MTE3, PIPE_S, EVENT_ID0);
  wait_flag(PIPE_MTE3, PIPE_S, EVENT_ID0);
}
"""
TAIL = "ptoas_auto_sync_tail(PTOAutoSyncTailMode::kBarrierAll);"


def tile(name, address, space="Vec", columns=64, element="float"):
    """One row, so 256 bytes unless told otherwise. With no address it is only declared."""
    kind = f"Tile<TileType::{space}, {element}, 1, {columns}, BLayout::RowMajor, -1, -1, SLayout::NoneBox, 512>"
    placing = [] if address is None else [f"uint64_t {name}_at = (uint64_t) {address};", f"TASSIGN({name}, {name}_at);"]
    return "\n".join([f"{kind} {name} = {kind}(1, {columns});", *placing])


def set_flag(source, target, event=0):
    return f"set_flag(PIPE_{source}, PIPE_{target}, EVENT_ID{event});"


def wait_flag(source, target, event=0):
    return f"wait_flag(PIPE_{source}, PIPE_{target}, EVENT_ID{event});"


def loop(counter, stop, *body):
    return "\n".join([f"for (size_t {counter} = 0; {counter} < ((size_t) {stop}); {counter} += 1) {{", *body, "};"])


def kernel(name, *body):
    """`gm` is a tensor in global memory, and `n` a number that is known only at run time."""
    tensor = "GlobalTensor<float, pto::Shape<1, 1, 1, 1, 64>, pto::Stride<64, 64, 64, 64, 1>, pto::Layout::ND>"
    opening = [f"AICORE void {name}(__gm__ float* v1, int64_t n) {{", "using T = float;", "#if defined(__DAV_VEC__)"]
    return "\n".join(
        [*opening, f"{tensor} gm = {tensor}(v1 + n);", *body, "#endif // __DAV_VEC__", TAIL, "return;", "}"]
    )


def write_code(folder, *kernels, file="k"):
    return write(folder / "ptoas" / f"{file}.cpp", PREAMBLE, *kernels)


def line_of(path, text):
    (number,) = (number for number, line in enumerate(path.read_text().splitlines(), 1) if text in line)
    return number


SCALE = (
    tile("a", 0),
    tile("b", 256),
    set_flag("V", "MTE2"),
    set_flag("MTE3", "V"),
    loop(
        "i",
        "n",
        wait_flag("V", "MTE2"),
        "TLOAD(a, gm);",
        set_flag("MTE2", "V"),
        wait_flag("MTE2", "V"),
        wait_flag("MTE3", "V"),
        "TEXP(b, a);",
        set_flag("V", "MTE2"),
        "pipe_barrier(PIPE_V);",
        "TMULS(b, b, 0.5f);",
        set_flag("V", "MTE3"),
        wait_flag("V", "MTE3"),
        "TSTORE(gm, b);",
        set_flag("MTE3", "V"),
    ),
    wait_flag("V", "MTE2"),
    wait_flag("MTE3", "V"),
)
"""The body of a kernel with no race, in which every flag and the barrier are needed."""


def write_memory_report(folder, **slots_by_kernel):
    """A slot in UB is its name, its first address, its end, and its first and last statements."""
    lines = ["=== Memory Usage Report ===", "Pass: AllocateMemoryAddr", "Backend: 910B"]
    for name, slots in slots_by_kernel.items():
        lines += [
            "",
            f"--- {name} ---",
            "",
            "  Space  |  Used  |  Limit  |  Usage  |  MemRefs",
            "  ---+---+---+---+---",
        ]
        lines += [f"  Vec    |     1.0 KB  |   184.0 KB  |    0.5%  |  {len(slots)}", "", "  Buffers (Vec)  -- slots"]
        lines += ["    Name  |  Size  |  Address range  |  Live range", "    ---+---+---+---"]
        lines += ["    {}  |  0.3 KB  |  [{}, {})   |  [{}, {}]".format(*slot) for slot in slots]
    return write(folder / "report" / "memory_after_AllocateMemoryAddr.txt", *lines)
