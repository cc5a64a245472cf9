"""Which columns are no parameters, in a table that does not mark them."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from mvela.readers.cells import BLANK, FEW_LEVELS, is_number
from mvela.readers.runs import argument, key

BOOKKEEPING, OUTCOME = "bookkeeping", "outcomes"

_BOOKKEEPING = re.compile(
    r"unnamed:.*|_.*|#|(mlflow|tags)\..*|git_.*|index|idx|nr|no\.?|number|name|notes?|comments?"
    r"|description|tags|user|author|sweep|group|job_type|host(name)?|pid|source_(type|name)|rank"
    r"|(trial|run|experiment|job|config)([_.]?(id|name|number|no|nr|index))?|(uu)?id|commit"
    r"|created|updated|date|iter(ation)?|step|epoch|error|message|traceback|logdir"
    r"|.*_(uri|url|at|date)"
)
_DURATION = re.compile(
    r"(?!max_|.*(start|end|decay|warmup)_)(.*[_/])?((run|wall)?time|duration|elapsed|latency)"
    r"(_\(?(s|ms|secs?|seconds|min|minutes|h|hours)\)?)?"
)
_TWO_FACED = ("name", "group", "rank", "step", "iter", "iteration", "epoch")
_OUTCOME_WORDS = re.compile(
    "accuracy|acc|loss|error|err|score|f1|precision|recall|auc|auroc|auprc|roc|rmse|mse|mae"
    "|mape|r2|logloss|nll|bleu|rouge|perplexity|ppl|wer|iou|miou|map|ndcg|mcc|reward|return"
    "|fitness|regret|metric|objective|result|std|val|valid|validation|test|eval|flops"
    "|throughput"
)
_ALWAYS_OUTCOMES = re.compile(
    "time|runtime|walltime|duration|elapsed|seconds|secs|timestamp|latency|best|final"
)
_SETTING_WORDS = re.compile(
    "weight|scale|scaling|coef|coeff|coefficient|factor|lambda|alpha|beta|gamma|size|fraction"
    "|frac|ratio|split|threshold|margin|penalty|freq|frequency|interval|steps|limit|tol"
    "|tolerance|smoothing|clip|decay|temperature|window|patience"
)
_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{4}|(\d+ days? )?\d+:\d\d:\d\d")
_TWIN_CORRELATION = 0.8


def role_by_name(name: str) -> str | None:
    if _DURATION.fullmatch(key(name)):
        return OUTCOME
    return BOOKKEEPING if _BOOKKEEPING.fullmatch(key(name)) else None


def may_be_setting(name: str, cells: list[Any]) -> bool:
    """Some names of bookkeeping are also parameters' names; a few recurring values tell which."""
    levels = len(set(map(str, cells)))
    return key(name) in _TWO_FACED and levels <= min(FEW_LEVELS, len(cells) / 2)


def role_by_content(name: str, values: list[Any], named_outcomes: bool) -> str | None:
    """`named_outcomes` says whether measurements stand among the columns, told by their names."""
    filled = [value for value in values if value != BLANK]
    distinct = set(filled)
    texts = [value for value in distinct if isinstance(value, str)]
    if texts and len(texts) == len(distinct):
        is_label = len(distinct) > max(FEW_LEVELS, 0.9 * len(filled))
        if is_label or all(map(_DATE.match, texts)):
            return BOOKKEEPING
    numbers = [value for value in distinct if is_number(value)]
    if named_outcomes and numbers:
        words = set(re.findall(r"[a-z]+\d*", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).casefold()))
        # A few whole numbers are a setting, as in precision = 16 or 32.
        measured = len(numbers) > FEW_LEVELS or any(number % 1 for number in numbers)
        patterns = [_ALWAYS_OUTCOMES, _OUTCOME_WORDS] if measured else [_ALWAYS_OUTCOMES]
        sounds_measured = any(pattern.fullmatch(word) for pattern in patterns for word in words)
        if sounds_measured and not any(map(_SETTING_WORDS.fullmatch, words)):
            return OUTCOME
    return None


def check_for_twins(columns: Mapping[str, list[Any]], objective: list[float]) -> None:
    """Refuse a column that follows the objective so closely that it may be another result."""
    from scipy.stats import spearmanr

    for name, values in columns.items():
        pairs = [(a, b) for a, b in zip(values, objective, strict=True) if is_number(a) and b == b]
        varied = pairs and min(len(set(side)) for side in zip(*pairs, strict=True)) > FEW_LEVELS
        if varied and abs(spearmanr(np.array(pairs)).statistic) > _TWIN_CORRELATION:
            raise ValueError(
                f"the column {name!r} stands after the objective and moves with it, so it may be "
                f"a result, not a parameter; list the parameters with {argument('parameters')}."
            )
