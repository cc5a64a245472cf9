"""What a column's name suggests. A name is one clue among many, so these lists stay short."""

import re

from mvela.readers.columns.clues import Clue, Strengths
from mvela.readers.columns.column import Column

PLAIN_NAME = 1.5  # the strength of a name that seldom misleads

# For each clue, the words that seldom mean anything else, and then those that often do.
_WORDS = {
    Clue.SETTING_NAME: (
        "lr learning decay dropout momentum depth width layers units optimizer activation solver "
        "kernel coef threshold patience x y z",
        "rate size batch weight scale factor alpha beta gamma lambda ratio fraction split type min "
        "max use",
    ),
    Clue.RESULT_NAME: (
        "acc accuracy f1 recall auc rmse mse mae r2 runtime duration seconds latency",
        "loss error score precision reward metric train val valid test eval best time memory",
    ),
    Clue.BOOKKEEPING_NAME: (
        "id index unnamed date timestamp created notes comment host user dir path",
        "name run trial iteration",
    ),
}
_HINTS = {
    word: (clue, strength)
    for clue, lists in _WORDS.items()
    for words, strength in zip(lists, (PLAIN_NAME, PLAIN_NAME / 2), strict=True)
    for word in words.split()
}


def name_clues(column: Column, objective: str) -> Strengths:
    """The last known word decides, as in `loss_weight`; others strengthen or weaken it."""
    words = _words(column.name)
    known = filter(None, (_HINTS.get(w) or _HINTS.get(w.rstrip("0123456789")) for w in words))
    # Text is never measured: a column `loss` that holds "hinge" names a choice.
    hints = [hint for hint in known if column.is_numeric or hint[0] != Clue.RESULT_NAME]
    found: Strengths = {}
    if hints:
        last = hints[-1][0]
        total = sum(strength if clue == last else -strength / 3 for clue, strength in hints)
        found[last] = min(total, 2)
    elif re.fullmatch("[a-hj-su-z]", column.name.casefold()):  # i counts, and t is the time
        found[Clue.SETTING_NAME] = PLAIN_NAME / 2
    shared = {word for word in _words(objective) if len(word) > 2 and not word[-1].isdigit()}
    found[Clue.NAMED_LIKE_OBJECTIVE] = column.is_numeric and not shared.isdisjoint(words)
    return found


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+\d*", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).casefold())
