from .advice import Advice as Advice, advise as advise
from .clusters import cluster_problems as cluster_problems
from .comparison import (
    Cases as Cases,
    compare as compare,
    feature_importance as feature_importance,
    gap_table as gap_table,
    scenario_table as scenario_table,
)
from .greedy import GreedyFeatures as GreedyFeatures
from .measures import (
    capped_run_length as capped_run_length,
    ert as ert,
    regret as regret,
    run_length as run_length,
)
from .papers.classification import held_out_labels as held_out_labels
from .papers.recognition import Recogniser as Recogniser
from .papers.subsets import FeatureGroup as FeatureGroup, pareto_features as pareto_features
from .recommendation import Recommendation as Recommendation, recommend as recommend
from .selector import Selector as Selector
from .shipped import default_selector as default_selector
from .validation import (
    cross_validate as cross_validate,
    gap_closed as gap_closed,
    gap_interval as gap_interval,
)
