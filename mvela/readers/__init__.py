"""Users' files."""

from mvela.readers.spaces import read_space, write_space
from mvela.readers.trials import read_trials

__all__ = ["read_space", "read_trials", "write_space"]
