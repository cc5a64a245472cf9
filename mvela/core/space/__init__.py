"""ConfigSpace spaces as matrices.

A *point* is a row with one float, its *code*, for each parameter: the value itself for a number,
the index for a choice. A *relaxed* point also has codes for its inactive parameters; a *masked*
point has NaN there.
"""

from mvela.core.space.layout import Layout
from mvela.core.space.parameters import Choice, Number, Parameter
from mvela.core.trials import Config

__all__ = ["Choice", "Config", "Layout", "Number", "Parameter"]
