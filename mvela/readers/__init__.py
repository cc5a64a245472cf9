"""Users' files."""

from mvela.readers.spaces import read_space

__all__ = ["read_space"]
