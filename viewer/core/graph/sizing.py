"""How large each node's card is: as wide as its text, and the taller the more time it stands for."""

import re
from collections.abc import Callable, Hashable
from dataclasses import dataclass

from viewer.core.graph.diagram import Diagram, Node, NodeKind

Measure = Callable[[str, bool], float]
"""The width of a line of text, which is in bold if it is a name."""

CAP_HEIGHT, LINE_HEIGHT, PADDING = 5, 13, 5
CARDS = (NodeKind.TASK, NodeKind.GROUP, NodeKind.FOLD, NodeKind.HOST, NodeKind.OPERATOR)
"""The other kinds take no time, and are drawn as plain pills."""
_MIN_WIDTH, _MIN_COMPACT_WIDTH, _MAX_WIDTH = 72, 44, 170
_WIDEST_UNBROKEN, _WIDEST_UNBROKEN_TASK = 62, 110
_COMPACT_LINES, _SHORTEST_LINE = 3, 4
_LEAST_GROWTH_SHARE = 0.3
_BREAKS = re.compile(r"(?<=[_ .:/])(?=[^_ .:/])|(?<=[a-z])(?=[A-Z])|(?<=[a-z]\d)(?=[A-Z]{2}|[A-Z][a-z])")


@dataclass(frozen=True)
class CardStyle:
    measure: Measure
    growth: float = 0
    """How much taller the node with the most time is than one with none."""
    is_compact: bool = False
    """Whether long names take two lines, and details show only where the card is tall enough."""

    def text_of(self, node: Node) -> tuple[list[str], list[str]]:
        """The lines of its name, and those of its details."""
        name, *details = (line[:300] for line in node.lines)
        details = [line for line in details if line]
        if not self.is_compact or node.kind not in CARDS:
            return [name], details
        ways = [[name[: at.start()].rstrip(), name[at.start() :]] for at in _BREAKS.finditer(name, _SHORTEST_LINE)]
        is_task = node.kind is NodeKind.TASK
        widest = [
            _WIDEST_UNBROKEN_TASK if is_task else _WIDEST_UNBROKEN,
            *(self.measure(line, False) for line in details),
        ]
        if not ways or self.measure(name, True) <= max(widest):
            return [name], details
        return min(ways, key=lambda lines: max(self.measure(line, True) for line in lines)), details

    def sizes(self, diagram: Diagram) -> dict[Hashable, tuple[float, float]]:
        """Each node's width and height. All cards start from one height, so that a taller one always took longer."""
        texts = {node: self.text_of(node) for node in diagram.nodes.values()}
        heights = {}
        for node, (name, details) in texts.items():
            lines = len(name) + len(details)
            if self.is_compact and node.kind is not NodeKind.TASK:  # whose last detail tells it from its namesakes
                lines = min(lines, _COMPACT_LINES)
            heights[node] = lines * LINE_HEIGHT + PADDING
        least = CAP_HEIGHT + max((height for node, height in heights.items() if node.kind in CARDS), default=0)
        times = [node.time for node in texts if node.kind in CARDS]
        longest = max(times, default=0) or 1
        # Where all took about as long, tall cards would say nothing.
        growth = self.growth * max(_LEAST_GROWTH_SHARE, 1 - min(times, default=0) / longest)
        narrowest = _MIN_COMPACT_WIDTH if self.is_compact else _MIN_WIDTH
        sizes = {}
        for node, (name, details) in texts.items():
            widths = [*(self.measure(line, True) for line in name), *(self.measure(line, False) for line in details)]
            width = max(widths) + PADDING * (2 if node.kind in CARDS else 4)
            height = least + growth * node.time / longest if node.kind in CARDS else heights[node] + PADDING
            sizes[node.id] = min(_MAX_WIDTH, max(narrowest if node.kind in CARDS else 0, width)), height
        return sizes
