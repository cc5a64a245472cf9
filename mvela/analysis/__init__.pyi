from .nearest import nearest_benchmarks as nearest_benchmarks
from .pipeline import analyze as analyze, analyze_many as analyze_many
from .properties import Properties as Properties, predict_properties as predict_properties
from .recipe import FEATURE_VERSION as FEATURE_VERSION, Recipe as Recipe
from .suites import analyze_designs as analyze_designs, feature_agreement as feature_agreement
