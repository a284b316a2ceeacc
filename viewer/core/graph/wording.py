"""What the graph pane says about a diagram, and about the node or edge under the pointer."""

from viewer.core.graph.diagram import Diagram, Edge, EdgeKind, Node, NodeKind
from viewer.core.messages import N_, _

_EDGE_HINTS = {
    EdgeKind.RECORDED: N_("Recorded edges that pass tasks which are not shown"),
    EdgeKind.INDIRECT: N_("A recorded path, through tasks that are not shown"),
    EdgeKind.INFERRED: N_("No dependency: only the order on a stream or core, or a launch"),
    EdgeKind.ABSENT: N_("This edge is missing"),
}


def notes_on(diagram: Diagram) -> list[str]:
    """A few words each, the most needed first."""
    nodes = diagram.nodes.values()
    is_summed = not diagram.is_of_the_model and any(
        node.kind is NodeKind.GROUP or len(node.tasks) > 1 for node in nodes
    )
    size = _("size shows time, summed over cores") if is_summed else _("size shows time")
    notes = (
        diagram.note or (any(node.time for node in nodes) and size),
        diagram.hides_edges and _("redundant arrows hidden"),
        _shows_path(diagram) and _("bold is the critical path"),
        any(node.leads_inside or node.members for node in nodes) and _("double-click to go inside"),
    )
    return [note for note in notes if note]


def explanation(diagram: Diagram) -> str:
    if diagram.is_of_the_model:
        taller = _("A taller card took more time. A group's time includes the idle time within it.")
    else:
        taller = _("A taller card took more time, summed over all cores.")
    lines = (
        diagram.is_of_the_model and diagram.note,
        diagram.caption,
        any(node.time for node in diagram.nodes.values()) and taller,
        any(node.members for node in diagram.nodes.values())
        and _("A stack of cards holds several operators. A * stands for the part in which their names differ."),
        _shows_path(diagram) and _("Bold outlines and arrows are the critical path."),
        diagram.hides_edges and _("An arrow is hidden where a longer path joins the same two nodes. See Options."),
        _("Click a task to walk to it, or an edge to learn why it exists. Shift+click for the paths to a task."),
        _("Arrow keys move, Space selects, Enter goes in and Esc comes out."),
    )
    return "\n".join(line for line in lines if line)


def node_hint(diagram: Diagram, node: Node) -> str:
    if node.kind is NodeKind.MORE:
        return _("Click to show more")
    if node.kind is NodeKind.STUB:
        return _("Click to show more") if node.members else _("Click to follow the edges there")
    lines = (
        node.tooltip or "\n".join(filter(None, node.lines)),
        node.id in diagram.critical and _("On the critical path"),
        _("Double-click to open") if node.members else node.leads_inside and _("Double-click to go inside"),
    )
    return "\n".join(line for line in lines if line)


def edge_hint(edge: Edge) -> str:
    """For an edge that stands for no recorded pair of tasks."""
    return edge.tooltip or _(_EDGE_HINTS.get(edge.kind, ""))


def _shows_path(diagram: Diagram) -> bool:
    """Whether it stands out from anything."""
    return 0 < len(diagram.critical & diagram.nodes.keys()) < len(diagram.nodes)
