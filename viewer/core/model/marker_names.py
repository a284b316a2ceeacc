"""How frameworks mark the structure of a model in a trace."""

from dataclasses import dataclass

NOTHING = "(?!)"


@dataclass(frozen=True)
class MarkerNames:
    """Patterns that are searched for in the names of ranges, and lastly in those of modules and kernels."""

    serving_steps: tuple[str, ...] = ()
    """Each begins a step of a server. Its groups `prefill` and `decode` count those tokens; where it has only the
    total, that is `tokens`, and an empty group `is_prefill`, `is_decode` or `is_mixed` gives the phase."""
    forward: str = NOTHING
    backward: str = NOTHING
    optimizer: str = NOTHING
    prefill: str = NOTHING
    decode: str = NOTHING
    """These five are ranges around a phase."""
    weight_update: str = NOTHING
    """Of the optimizer's ranges, those that end an iteration."""
    autograd_node: str = NOTHING
    bare_autograd_node: str = NOTHING
    """The function inside a node, which is all that older versions record."""
    accumulation: str = NOTHING
    """A node that stores a weight's gradient, and so has no forward operator."""
    layer_range: str = NOTHING
    """A user's range around a layer or a part of one."""

    module_number: str = NOTHING
    """What tells a module from others of its class."""
    list_member: str = NOTHING
    """Its group is a module's place in its list."""
    container: str = NOTHING
    """A class that only runs its children in turn."""
    basic_module: str = NOTHING
    """A class that is one operator or one compiled piece, and never a layer."""
    attention: str = NOTHING
    feed_forward: str = NOTHING
    """The classes of a layer's two halves."""

    scope: str = NOTHING
    """Its group is the part of a kernel's name that lists its modules, with `/` between them."""
    scope_module: str = NOTHING
    """Those in the list that are modules."""
    backward_scope: str = NOTHING
    recompute_scope: str = NOTHING
    optimizer_scope: str = NOTHING
    forward_scope: str = NOTHING
    """The first of these four that fits gives the phase."""
