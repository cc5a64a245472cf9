"""What a column's name suggests. A name is one clue among many, so these lists stay short."""

import re

from mvela.readers.columns.clues import Clue, Strengths
from mvela.readers.columns.column import Column

_WORDS = {
    Clue.SETTING_NAME: "lr rate decay dropout momentum depth width size layers units batch weight "
    "scale coef factor alpha beta gamma lambda ratio fraction split threshold patience optimizer "
    "activation solver kernel type min max use x y z",
    Clue.RESULT_NAME: "loss error acc accuracy score f1 precision recall auc rmse mse mae r2 "
    "reward metric train val valid test eval best time runtime duration seconds latency memory",
    Clue.BOOKKEEPING_NAME: "id index name run trial iteration unnamed date timestamp created note "
    "notes comment host user dir path",
}
_CLUE_OF = {word: clue for clue, words in _WORDS.items() for word in words.split()}


def name_clues(column: Column, objective: str) -> Strengths:
    """The last known word decides, as in `loss_weight`; others strengthen or weaken it."""
    words = _words(column.name)
    known = [_CLUE_OF.get(word) or _CLUE_OF.get(word.rstrip("0123456789")) for word in words]
    # Text is never measured: a column `loss` that holds "hinge" names a choice.
    hints = [clue for clue in known if clue and (column.is_numeric or clue != Clue.RESULT_NAME)]
    found: Strengths = {}
    if hints:
        found[hints[-1]] = min(len(hints), 2) if len(set(hints)) == 1 else 0.5
    shared = {word for word in _words(objective) if len(word) > 2 and not word[-1].isdigit()}
    found[Clue.NAMED_LIKE_OBJECTIVE] = column.is_numeric and not shared.isdisjoint(words)
    return found


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+\d*", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).casefold())
