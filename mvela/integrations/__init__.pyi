from .pruner import MvelaPruner as MvelaPruner
from .sampler import MvelaSampler as MvelaSampler
from .search import MvelaSearchCV as MvelaSearchCV
from .transformer import LandscapeFeatures as LandscapeFeatures
