"""How the rules become machine code. See docs/architecture.md.

A game, a coder or an update rule is a *part*: a `NamedTuple` of arrays and numbers with ordinary methods, marked
`@compiled`. A `@kernel` is a loop that calls those methods. It runs as plain Python until the work is long enough to be
worth compiling, and gives the same bits either way. Only `machine_code.py` and its types import Numba.
"""

from arcade_rl.compiling.kernels import kernel
from arcade_rl.compiling.parts import Array, Entries, compiled, inlined, shared

__all__ = ["Array", "Entries", "compiled", "inlined", "kernel", "shared"]
