"""Landscape analysis and solver selection for mixed-variable, conditional spaces."""

import lazy_loader

# The public names stand in __init__.pyi. Each loads on first use,
# since the libraries behind them take long to import.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
