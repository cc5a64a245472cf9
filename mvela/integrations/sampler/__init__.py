"""The Optuna sampler, for spaces that are defined as the objective runs.

`sampler` faces Optuna, and `mirror` answers each call of `suggest` from a proposal. Proposals come
from an `Optimizer` that `search` feeds with the study's trials and their results, in a `space` that
`inference` draws from their `ranges`. The tree in `tried` keeps settings from being repeated.
"""

from mvela.integrations.sampler.sampler import MvelaSampler

__all__ = ["MvelaSampler"]
