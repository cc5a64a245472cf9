"""The message for a table whose data leave open which columns are parameters."""

import csv
import io
import math
import shlex
from collections.abc import Mapping

from mvela.readers.columns.clues import SETTING, Clue
from mvela.readers.columns.verdict import UNCERTAIN, Verdict
from mvela.readers.runs import quoted


def check_for_doubt(verdicts: Mapping[str, Verdict]) -> None:
    """Refuse a table with a doubtful column, and print the arguments that settle it."""
    if not any(verdict.is_doubtful for verdict in verdicts.values()):
        return
    # Once the user has to look anyway, the less doubtful columns are worth a look too.
    is_guess = any(v.is_doubtful and Clue.ONLY_CANDIDATE in v.strengths for v in verdicts.values())
    limit = math.inf if is_guess else UNCERTAIN
    asked = [name for name, v in verdicts.items() if v.is_doubtful or abs(v.odds) < limit]
    asked.sort(key=lambda name: (not verdicts[name].is_doubtful, abs(verdicts[name].odds)))
    likely = {name for name, verdict in verdicts.items() if verdict.role == SETTING}
    lines = ["its data leave open which columns are parameters."]
    lines += [f"  {name!r} {_explained(verdicts[name])}." for name in asked]
    if aside := [name for name in verdicts if name not in likely and name not in asked]:
        lines.append(f"  These seem to be results or bookkeeping: {quoted(aside)}.")
    other = f"Or, if {asked[0]!r} is {'no' if asked[0] in likely else 'a'} parameter:"
    for lead, chosen in (("If that is right, pass:", likely), (other, likely ^ {asked[0]})):
        if names := [name for name in verdicts if name in chosen]:
            lines += [lead, f"  --parameters {_for_shell(names)}", f"  parameters={names!r}"]
    if len(asked) > 1:
        lines.append("Add or remove any other of these columns in the same way.")
    raise ValueError("\n".join(lines))


def _explained(verdict: Verdict) -> str:
    is_setting = verdict.role == SETTING
    supporting, opposing = (
        " and ".join([c.meaning for c in verdict.reasons if (c.role == SETTING) == side][:2])
        for side in (is_setting, not is_setting)
    )
    guess = f"may be {'a' if is_setting else 'no'} parameter: "
    if not supporting:
        return guess + (
            f"it {opposing}, but that is all" if opposing else "its values tell nothing"
        )
    return (
        guess + f"it {supporting}" + (f", but it {opposing}" if opposing else ", but that is all")
    )


def _for_shell(names: list[str]) -> str:
    """The command reads the list as a line of CSV, so that a name may hold a comma."""
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(names)
    return shlex.quote(line.getvalue())
