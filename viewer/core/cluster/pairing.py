"""Pairs the sends and receives of a pipeline of more than two stages."""

import numpy as np

from viewer.core.cluster.clocks import Clocks
from viewer.core.model.arrays import NEVER, Flags, Floats, Ints, distinct, groups, max_by, min_by, no_rows, sum_by
from viewer.core.progress import checkpoint

_PAIR_ENDS_WITHIN_NS, _NEARLY_ALL = 500_000, 0.9
_SAMPLE = 32


def pairs_by_their_ends(key: Ints, is_doubtful: Flags, group: Ints, member: Ints, end_ns: Ints, clocks: Clocks) -> Ints:
    """In a longer pipeline each rank counts its own sends, so a name says nothing. The two sides do end together.

    Where nothing else links the clocks, their offsets are those at which most ends meet, if that pairs nearly all of
    a group's rows. Failing that, names must do, if each is on exactly two members.
    """
    rows, count = np.flatnonzero(is_doubtful), int(group.max()) + 1

    def share_of_group(passes: Flags) -> Floats:
        shares: Floats = sum_by(group[rows], passes * 1.0, count)[group[rows]] / np.bincount(group[rows])[group[rows]]
        return shares

    reference = clocks.reference[member[rows]]
    has_one_clock = (min_by(group[rows], reference, count) == max_by(group[rows], reference, count))[group[rows]]
    end_ns = end_ns[rows] - clocks.offset_ns[member[rows]]
    unlinked = np.flatnonzero(~has_one_clock)
    for _, places in groups(group[rows[unlinked]]):
        own = unlinked[places]
        end_ns[own] = _on_one_clock(member[rows[own]], end_ns[own])
    first = _first_of_each_pair(group[rows], member[rows], end_ns)
    goes_by_ends = has_one_clock | (share_of_group(np.bincount(first)[first] == 2) >= _NEARLY_ALL)
    goes_by_name = ~goes_by_ends & (share_of_group(np.bincount(key)[key[rows]] == 2) == 1)
    key = key.astype(np.int64)
    key[rows[~goes_by_name]] = key.max() + 1 + np.where(goes_by_ends, first, np.arange(len(rows)))[~goes_by_name]
    return key


def _on_one_clock(member: Ints, end_ns: Ints) -> Ints:
    """The ends of one pipeline's sends and receives. Each stage is laid against what the last has left unpaired."""
    end_ns, unpaired_ns, latest_ns = end_ns.copy(), no_rows(), 0
    for _, rows in groups(member):
        checkpoint()
        if len(unpaired_ns):
            end_ns[rows] -= _best_offset_ns(unpaired_ns, np.sort(end_ns[rows]))
            own_ns = np.sort(end_ns[rows])
            is_paired = _distances_ns(unpaired_ns, own_ns) <= _PAIR_ENDS_WITHIN_NS
            nearest = _nearest(unpaired_ns[is_paired], own_ns)
            unpaired_ns = np.delete(own_ns, nearest)
        else:
            end_ns[rows] += latest_ns + 2 * _PAIR_ENDS_WITHIN_NS - end_ns[rows].min()  # clear of all so far
            unpaired_ns = np.sort(end_ns[rows])
        latest_ns = max(latest_ns, int(end_ns[rows].max()))
    return end_ns


def _best_offset_ns(these_ns: Ints, among_ns: Ints) -> int:
    """What to add to these times so that they fall on some of the others. Of equal fits, the earliest. Both rise."""

    def best(times_ns: Ints, offsets_ns: Ints, count: int) -> Ints:
        misses_ns = _distances_ns(times_ns + offsets_ns[:, None], among_ns).clip(max=_PAIR_ENDS_WITHIN_NS).sum(axis=1)
        return offsets_ns[np.lexsort((offsets_ns, misses_ns))[:count]]

    def spread(count: int) -> Ints:
        return these_ns[np.linspace(0, len(these_ns) - 1, count).astype(np.int64)]

    offsets_ns = distinct((among_ns - spread(5)[1:-1, None]).ravel())
    return int(best(these_ns, best(spread(_SAMPLE), offsets_ns, _SAMPLE), 1)[0])


def _nearest(times_ns: Ints, among_ns: Ints) -> Ints:
    return np.searchsorted(among_ns[:-1] + np.diff(among_ns) // 2, times_ns)


def _distances_ns(times_ns: Ints, among_ns: Ints) -> Ints:
    distances_ns: Ints = np.abs(among_ns[_nearest(times_ns, among_ns)] - times_ns)
    return distances_ns


def _first_of_each_pair(group: Ints, member: Ints, end_ns: Ints) -> Ints:
    """For each row, the earlier of itself and the row that ends with it."""
    first, order = np.arange(len(group)), np.lexsort((end_ns, group))
    one, other = order[:-1], order[1:]
    could_pair = (group[one] == group[other]) & (member[one] != member[other])
    apart_ns = np.where(could_pair, end_ns[other] - end_ns[one], NEVER)
    around_ns = np.concatenate([[NEVER], apart_ns, [NEVER]])
    is_pair = (apart_ns <= _PAIR_ENDS_WITHIN_NS) & (apart_ns < around_ns[:-2]) & (apart_ns <= around_ns[2:])
    first[other[is_pair]] = one[is_pair]
    return first
