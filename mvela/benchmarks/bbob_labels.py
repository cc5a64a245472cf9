"""The experts' labels for the BBOB functions in Table 1 of Mersmann et al. (2011)."""

import io

import pandas as pd

_TABLE_1 = """\
f  multimodality global_structure separability variable_scaling homogeneity basin_sizes contrast
1  none          none             high         none             high        none        none
2  none          none             high         high             high        none        none
3  high          strong           none         low              high        low         low
4  high          strong           high         low              high        medium      low
5  none          none             high         none             high        none        none
6  none          none             high         low              medium      none        none
7  none          none             high         low              high        none        none
8  low           none             none         none             medium      low         low
9  low           none             none         none             medium      low         low
10 none          none             none         high             high        none        none
11 none          none             none         high             high        none        none
12 none          none             none         high             high        none        none
13 none          none             none         low              medium      none        none
14 none          none             none         low              medium      none        none
15 high          strong           none         low              high        low         low
16 high          medium           none         medium           high        medium      low
17 high          medium           none         low              medium      medium      high
18 high          medium           none         high             medium      medium      high
19 high          strong           none         none             high        low         low
20 medium        deceptive        none         none             high        low         low
21 medium        none             none         medium           high        medium      low
22 low           none             none         medium           high        medium      medium
23 high          none             none         none             high        low         low
24 high          weak             none         low              high        low         low
"""


def mersmann_properties() -> pd.DataFrame:
    """Return the experts' labels for the BBOB functions, from Table 1 of Mersmann et al. (2011).

    The labels are given as printed. The table calls f3 not separable, and f6 and f7 separable,
    although the definitions of these functions say otherwise.

    Returns
    -------
    DataFrame
        It has a row for each function and a column for each of seven properties. `contrast` is the
        contrast between the global and the local optima.

    Examples
    --------
    >>> mersmann_properties().loc[8, ["multimodality", "homogeneity"]].tolist()
    ['low', 'medium']
    """
    return pd.read_csv(io.StringIO(_TABLE_1), sep=r"\s+", index_col="f").rename_axis("function")
