"""HCCL's groups: their ids, and what `profiler_metadata.json` says of them."""

from dataclasses import dataclass, field
from pathlib import Path

from viewer.core.model.communication import Group
from viewer.core.model.notes import NoteLog
from viewer.core.readers.documents import read_json


@dataclass
class _GroupInfo:
    group_name: str = ""
    global_ranks: list[int] = field(default_factory=list)


@dataclass
class _Arguments:
    rank: int | None = None
    world_size: int | None = None
    pipeline_model_parallel_size: int | None = None


@dataclass
class Metadata:
    distributed_args: _Arguments = field(default_factory=_Arguments)
    parallel_group_info: dict[str, _GroupInfo] = field(default_factory=dict)

    @property
    def groups(self) -> tuple[Group, ...]:
        infos = self.parallel_group_info.items()
        return tuple(
            Group(group_id(name), info.group_name, tuple(info.global_ranks), info.group_name == "default_group")
            for name, info in infos
        )

    @property
    def world_size(self) -> int:
        listed = (max(info.global_ranks, default=-1) + 1 for info in self.parallel_group_info.values())
        return max([self.distributed_args.world_size or 0, *listed])

    def stage_of(self, rank: int | None) -> int | None:
        """Failing a `pp` group, Megatron's order is assumed, in which stages are outermost."""
        for info in self.parallel_group_info.values():
            if info.group_name == "pp" and rank in info.global_ranks:
                return info.global_ranks.index(rank)
        stages = self.distributed_args.pipeline_model_parallel_size
        return rank * stages // self.world_size if rank is not None and stages and self.world_size else None


def read_metadata(path: Path, notes: NoteLog) -> Metadata:
    return read_json(path, Metadata, notes)


def group_id(name: str) -> str:
    """A group's id as the communication files have it: two polynomial hashes of the name, side by side."""
    if name.isdecimal():
        return name
    halves = (sum(ord(c) * pow(base, n, 1 << 32) for n, c in enumerate(reversed(name))) for base in (29, 131))
    high, low = (half % (1 << 32) for half in halves)
    return str(high << 32 | low) if name else ""
