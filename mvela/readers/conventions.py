"""How each tool names the columns of its exports."""

import re
from dataclasses import dataclass

from mvela.core.space.typed_numbers import TypedInt
from mvela.readers.cells import BLANK, is_count_among_shares
from mvela.readers.runs import key
from mvela.readers.tables import UNNAMED, Table


@dataclass(frozen=True)
class Convention:
    """Patterns for columns, matched against their names in lower case and with _ for spaces."""

    kind: str
    markers: tuple[str, ...]  # all of these tell the tool
    prefix: str = ""  # of parameters; without such columns they are told by their content
    searched: bool = False  # whether each parameter was searched, or may be a fixed setting
    objective: str | None = None  # the objective, if just one column matches
    maximized: str | None = None
    metrics: str | None = None  # columns that are surely results
    bookkeeping: str | None = None  # the columns that the tool adds itself
    order: str | None = None
    fidelity: str | None = None  # a column that only the tool's scheduler writes
    length: str | None = None  # how long each trial ran, whatever stopped it


METRIC_PREFIX = re.compile(r"(metrics|summary|result)\.|user_attrs_", re.IGNORECASE)
# The columns whose dicts have a known meaning. Those of other names are weighed entry by entry.
KNOWN_DICTS = "config|summary|params|parameters|hyperparameters|hparams|vals|misc|result"

_OWN_COLUMNS = ("value", "error", "seconds", "proposer")
MVELA = Convention(
    "mvela table",
    tuple(f"(trial_)*{name}" for name in _OWN_COLUMNS),
    searched=True,
    metrics=r"metrics\..+",
)
SKLEARN = Convention(
    "scikit-learn search",
    ("param_.+", "mean_test_.+"),
    "param_",
    searched=True,
    objective="mean_test_.+",
    maximized=r"(mean|split\d+)_(test|train)_.+",
    bookkeeping="rank_.+|iter",
    fidelity="n_resources",
)
OPTUNA = Convention(
    "Optuna export",
    ("params_.+", "number|state"),
    "params_",
    searched=True,
    objective="values?(_.+)?",
    bookkeeping="number|datetime_.+|duration|(system_attrs|intermediate_values|distributions)_.+",
    order="number",
)
RAY = Convention(
    "Ray Tune export",
    ("config/.+",),
    "config/",
    bookkeeping="timestamp|done|trial_id|date|pid|hostname|node_ip|logdir|experiment_(id|tag)"
    "|.+_since_restore|checkpoint_dir_name|should_checkpoint",
    order="timestamp",
    length="training_iteration",
)
AX = Convention(
    "Ax table",
    ("trial_index", "arm_name"),
    bookkeeping="trial_index|arm_name|generation_(method|node)|(fail_|status_)?reason|is_feasible",
    order="trial_index",
)
KERAS_TUNER = Convention(
    "KerasTuner table",
    ("tuner/epochs",),
    objective="score",
    bookkeeping="tuner/.+|trial_id|best_step",
    fidelity="tuner/epochs",
)
MLFLOW = Convention(
    "MLflow export",
    ("run_id", "status", "start_time"),
    r"params\.",
    metrics=r"metrics\..+|duration",
    bookkeeping=r"(parent_)?run_id|experiment_id|artifact_uri|(start|end)_time|name|user"
    r"|source_(type|name)|(tags|mlflow)\..+",
    order="start_time",
)
WANDB = Convention(
    "W&B export",
    ("name", r"created|sweep|runtime|config\..+"),
    r"config\.",
    metrics=r"runtime|summary\.[^_].*|(train|val|valid|eval|test|epoch|metrics|system)/.+",
    bookkeeping=r"name|id|notes|user|tags|created|updated|end_time|sweep|group|job_type|agent"
    r"|hostname|description|commit|github|gpu_(type|count)|(summary\.)?_.+",
    order="created",
)
PLAIN = Convention(
    "table", (), r"(params|parameters|hyperparameters|hparams|config|(misc\.)?vals)[./]"
)
_CONVENTIONS = (MVELA, SKLEARN, OPTUNA, RAY, AX, KERAS_TUNER, MLFLOW, WANDB, PLAIN)


def matching(pattern: str | None, table: Table) -> list[str]:
    return [name for name in table.columns if pattern and re.fullmatch(pattern, key(name))]


def convention_of(table: Table) -> Convention:
    return next(c for c in _CONVENTIONS if all(matching(marker, table) for marker in c.markers))


def own_columns(table: Table) -> dict[str, str]:
    """Find mvela's own columns, which have the prefix trial_ where a parameter took their name."""
    found = {
        name: max(reversed(columns), key=len)
        for name in (*_OWN_COLUMNS, "direction")
        if (columns := matching(f"(trial_)*{name}", table))
    }
    if "direction" in found:
        words = {key(str(cell)) for cell in table.columns[found["direction"]]} - {""}
        if not words or not words <= {"maximize", "minimize"}:  # a parameter of that name
            del found["direction"]
    names = list(table.columns)
    for name in ("feasible", "budget_used"):  # a parameter of such a name stands before the value
        columns = matching(f"(trial_)*{name}", table)
        if columns and names.index(columns[-1]) > names.index(found["value"]):
            found[name] = columns[-1]
    return found


def marked_parameters(table: Table, convention: Convention) -> dict[str, str]:
    """The names of the parameters that the tool has marked as such, each with its column."""
    if convention is MVELA:
        names, own = list(table.columns), own_columns(table)
        taken = {*own.values(), *matching(MVELA.metrics, table)}
        others = [name for name in names if name not in taken and not name.startswith(UNNAMED)]
        # What stands after mvela's own columns was added by hand.
        leading = [name for name in others if names.index(name) < names.index(own["value"])]
        return {name: name for name in leading or others}
    prefix = convention.prefix.replace("_", "[_ ]")
    return {
        name[match.end() :]: name
        for name in table.columns
        if prefix and (match := re.match(f"{prefix}(?=.)", name, re.IGNORECASE))
    }


def restore_none(table: Table, parameters: dict[str, str]) -> None:
    """scikit-learn's None is blank in a table, but its column `params` still shows it."""
    for source in matching("params", table):
        texts = [str(cell).casefold() for cell in table.columns[source]]
        for name, column in parameters.items():
            entry = f"{name!r}: none".casefold()
            table.columns[column] = [
                None if entry in text and str(cell).strip() == BLANK else cell
                for cell, text in zip(table.columns[column], texts, strict=True)
            ]
            # Likewise, a column of numbers shows 1.0 for both 1 and 1.0.
            pattern = re.compile(re.escape(f"{name!r}: ".casefold()) + r"(1|1\.0)[,}]")
            ones = list(map(pattern.search, texts))
            spellings = {one[1] for one in ones if one}
            cells = zip(table.columns[column], ones, strict=True)
            if spellings == {"1"} and is_count_among_shares(name, table.columns[column]):
                table.columns[column] = [TypedInt(1) if one else cell for cell, one in cells]
            elif len(spellings) > 1:
                table.columns[column] = [one[1] if one else cell for cell, one in cells]
