"""A diagram in Graphviz's DOT language."""

from viewer.core.export.writer import fit_for_xml
from viewer.core.graph.diagram import Diagram, Edge, EdgeKind

_STYLES = {
    EdgeKind.RECORDED: "",
    EdgeKind.INDIRECT: ", style=dotted",
    EdgeKind.INFERRED: ", style=dashed, color=gray",
    EdgeKind.ABSENT: ", style=dashed, color=red",
    EdgeKind.ILLEGAL: ", style=bold, color=purple",
}
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "", "&": "&amp;"})


def dot_text(diagram: Diagram) -> str:
    names = {node: f"n{number}" for number, node in enumerate(diagram.nodes)}
    lines = ["digraph npuscope {", "  rankdir=LR;", "  node [shape=box, style=rounded];"]
    lines += [f"  {names[node.id]} [label={_quoted(*node.lines)}];" for node in diagram.nodes.values()]
    lines += [
        f"  {names[edge.source]} -> {names[edge.target]} [label={_label(edge)}{_STYLES[edge.kind]}];"
        for edge in diagram.edges.values()
    ]
    return "\n".join([*lines, "}", ""])


def _label(edge: Edge) -> str:
    return _quoted(edge.label or (f"×{edge.count:,}" if edge.count > 1 else ""))


def _quoted(*lines: str) -> str:
    text = fit_for_xml("\n".join(filter(None, lines))).translate(_ESCAPES)  # Graphviz copies it into SVG
    return f'"{text}"'
