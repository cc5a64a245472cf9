import pytest

import mvela
from mvela.study import Study, suite_names
from tests.study.helpers import OWN, ROOT, svm_study

CLEAN = 'suites = ["bbob"]\nsolvers = ["smac", "random"]\nbudgets = ["100 D", 50]\nseeds = 2\n'


def keys(study):
    return [task.key for job in study.jobs() for task in job]


def suite(name, **settings):
    content = {"suites": {"name": name, **settings}, "solvers": "random", "budgets": 5}
    return list(Study.from_dict(content | {"results": "unused"}).seeds)


@pytest.mark.parametrize(
    ("name", "count"), [("bbob", 480), ("bbob_mixint", 360), ("hpo_tables", 15)]
)
def test_the_suites_have_their_problems(name, count):
    assert name in suite_names()
    specs = suite(name)
    assert len(specs) == count
    assert specs[-1].build().space


def test_the_thesis_suite_has_702_problems_on_119_data_sets(yahpo_data):
    specs = suite("thesis")
    assert (len(specs), len({spec.dataset for spec in specs})) == (702, 119)
    assert not {spec.scenario for spec in specs} & {spec.scenario for spec in suite("yahpo_other")}
    assert len(Study.load(ROOT / "experiments/thesis_protocol/full.toml")) == 702 * 20 * 6


def test_taking_more_problems_keeps_those_taken_before():
    few, more = (suite("bbob", scenarios="bbob_moderate", take=most) for most in (5, 9))
    assert (len(few), len(more)) == (5, 9)
    assert set(few) < set(more)
    assert {spec.dataset for spec in more} <= {"f6", "f7", "f8", "f9"}


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "# My study\n\n" + CLEAN.upper(),
        'suites = "bbob"\nsolvers = ["smac", "random", "smac"]\nbudgets = ["100*d", "50"]\n'
        "seeds = [1, 0]",
    ],
)
def test_a_file_as_people_type_it_means_the_same(text, tmp_path):
    (tmp_path / "clean.toml").write_text(CLEAN)
    (tmp_path / "typed.toml").write_bytes(text.encode())
    clean, typed = Study.load(tmp_path / "clean.toml"), Study.load(tmp_path / "typed.toml")
    assert keys(typed) == keys(clean)
    assert len(set(keys(clean))) == len(clean) == 480 * 8
    assert clean.folder == tmp_path / "clean.results"


def test_a_suite_file_finds_its_module_and_sets_labels(tmp_path):
    (tmp_path / "team").mkdir()
    (tmp_path / "team/team_problems.py").write_text(f"from {OWN} import svm\n")
    (tmp_path / "team/ours.toml").write_text(
        '[[problems]]\nsource = "team_problems:svm"\nshift = [1, 2]\nlabels.scenario = "kernels"'
    )
    (tmp_path / "study.toml").write_text('suites = "team/ours.toml"\nsolvers = "smac"\nbudgets = 5')
    specs = Study.load(tmp_path / "study.toml").seeds
    assert [(s.scenario, s.dataset) for s in specs] == [("kernels", f"shift={n}") for n in (1, 2)]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"solver": "smac"}, "Unknown setting in the study, 'solver'; choose from"),
        ({"solvers": ["tpe"]}, "Unknown solver 'tpe'"),
        ({"solvers": ["smac", {"solver": "smac", "design": 5}]}, "give each a name"),
        ({"solvers": [{"solver": "smac", "design": 13}]}, r"design \(13\) exceeds the budget"),
        ({"solvers": [{"solver": "smac", "portfolio": "random"}]}, 'need solver="auto"'),
        ({"solvers": []}, "neither solvers nor recipes"),
        ({"budgets": ["lots"]}, 'whole number or like "100 D"'),
        ({"budgets": []}, "no budgets"),
        ({"seeds": 0}, "seeds must be at least 1"),
        ({"seeds": 2_000_000}, "number of tasks must be at most 2,000,000"),
        ({"problems": []}, "no problems"),
        ({"suites": "theses"}, "Unknown suite 'theses'"),
        ({"suites": {"name": "bbob", "scenarios": "easy"}}, "Unknown scenario 'easy'"),
        ({"problems": {"source": "bbob"}}, "missing a required argument: 'dimension'"),
        ({"problems": {"source": "bbob", "dimension": 1}}, "dimension must be at least 2"),
        ({"problems": {"source": "bbob", "dimension": range(400), "instance": range(400)}}, "most"),
        ({"problems": {"source": "os:getcwd"}}, "must return a Problem, got str"),
        ({"problems": {"source": "no_such_module:f"}}, "Cannot import .no_such"),
        ({"problems": {"source": "math:pi"}}, "is a float, not a function"),
        ({"recipes": {"mine": {"encoding": "hash"}}}, "Unknown encoding 'hash'"),
        ({"recipes": {"mine": {"design_share": "half"}}}, r"design_share must be in \(0, 1\]"),
        ({"recipes": {"mine": {"opening": "gp"}}}, "add histories"),
        ({"histories": "gp"}, "exactly one recipe, with checkpoints"),
        ({"solvers": {"solver": "gp", "budgets": 99}}, "must be among the study's"),
        ({"recipes": {"mine": {"checkpoints": 2}}}, "recipe 'mine': checkpoints must rise"),
        ({"problems": {"source": "tasks.py:svm"}}, r"without \.py"),
        ({"problems": {"source": "bbob", "dimension": "two"}}, "Cannot make the problem bbob"),
        ({"results": 3}, "results must be a folder's path"),
        ({"recipes": ["target"]}, "a table of named tables"),
    ],
)
def test_a_bad_study_is_refused_with_its_cause(change, message, tmp_path):
    with pytest.raises((TypeError, ValueError), match=message):
        mvela.study.run(svm_study(tmp_path, **change))
    assert not list(tmp_path.iterdir())
