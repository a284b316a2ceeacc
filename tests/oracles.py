"""Random graphs, and the slow, obvious answers about them."""

from hypothesis import strategies as st


@st.composite
def graphs(draw, most=12, cyclic=False):
    """A task count and edges. Task numbers are shuffled, so that row order is not topological."""
    count = draw(st.integers(2, most))
    order = draw(st.permutations(range(count)))
    task = st.integers(0, count - 1)
    pairs = draw(st.lists(st.tuples(task, task), max_size=2 * count))
    return count, sorted({(order[a], order[b]) for a, b in pairs if cyclic or a < b})


def descendants(count, edges):
    reached = [{target for source, target in edges if source == task} for task in range(count)]
    for middle in range(count):
        for task in range(count):
            if middle in reached[task]:
                reached[task] |= reached[middle]
    return reached


def unordered(reached, one, other):
    return one != other and other not in reached[one] and one not in reached[other]


def all_paths(count, edges):
    paths = [[task] for task in range(count)]
    for path in paths:
        paths += ([*path, target] for source, target in edges if source == path[-1])
    return paths
