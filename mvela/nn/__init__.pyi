from .classifier import (
    NeuralClassifier as NeuralClassifier,
    cross_validate_labels as cross_validate_labels,
)
from .clouds import fitness_cloud as fitness_cloud
from .generation.functions import Generated as Generated, generate as generate
from .generation.gaps import sparse_targets as sparse_targets
from .generation.targets import (
    generation_features as generation_features,
    generation_loss as generation_loss,
)
from .maps import fitness_map as fitness_map, plot_fitness_map as plot_fitness_map
from .selector import NeuralSelector as NeuralSelector
from .views import Clouds as Clouds, Maps as Maps
