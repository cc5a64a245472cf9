"""The version of mvela, which the build reads too."""

__version__ = "0.4.0.dev0"
