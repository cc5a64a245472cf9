"""Where the trials of a sample were read from."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True, eq=False, repr=False)
class Source:
    """What `read_trials` found, beyond the trials themselves.

    Attributes
    ----------
    name, kind, objective : str
        The file, its format, and the objective's name in it.
    space : {"given", "stored", "inferred"}
    rows : int
        The number of runs in the source: the sample's trials plus all that `left_out` counts.
    labels : tuple of str
        What the source calls each trial, such as "trial 7" or "line 9".
    runs : tuple of tuple of float
        For each trial, the values that were averaged into it.
    ignored : mapping
        Why each unused column is no parameter.
    notes : tuple of str
        What had to be decided in reading.
    unmarked : tuple of str
        The other columns of a table in which a tool has marked the parameters.
    evidence : mapping
        For each column that was judged by its content, the clues that spoke for that judgement,
        the weightiest first, such as "moves_with_objective".
    """

    name: str
    kind: str
    objective: str
    space: str
    rows: int
    labels: tuple[str, ...]
    runs: tuple[tuple[float, ...], ...]
    ignored: Mapping[str, str]
    notes: tuple[str, ...]
    unmarked: tuple[str, ...] = ()
    evidence: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"Source({self.name!r}, {self.kind}, {self.rows} rows, {self.space} space)"
