from pypto.frontend.parser.entry import jit

__all__ = ["jit"]
