import subprocess
import sys

from mvela import nn

SCRIPT = """
import sys

class Missing:
    def find_spec(self, name, path=None, target=None):
        if name == "torch":
            raise ModuleNotFoundError(name=name)

sys.meta_path.insert(0, Missing())
import mvela
from mvela import nn

X, y = mvela.preprocess(mvela.sample(mvela.benchmarks.demo(), 30, seed=0))
assert nn.fitness_map(X, y).any() and nn.fitness_cloud(X, y).any() and mvela.Selector()
for name in nn.__all__:
    try:
        getattr(nn, name)
    except ImportError as error:
        assert 'pip install ".[nn]"' in str(error)
        print(name)
"""


def test_only_the_models_need_pytorch_and_they_say_what_to_install():
    refused = subprocess.check_output([sys.executable, "-c", SCRIPT], text=True).split()
    assert refused == ["NeuralClassifier", "NeuralSelector", "cross_validate_labels"]
    assert all(getattr(nn, name) for name in refused)
    assert not hasattr(nn, "missing")
