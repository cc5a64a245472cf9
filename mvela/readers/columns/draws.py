"""Whether numbers look drawn from a range that a person chose, or measured.

Two explanations compete, each by its marginal likelihood. A setting is drawn between round bounds,
on a linear or logarithmic scale: evenly, or with the crowd that an optimiser forms. A measurement
is normal or log-normal, or has a setting's shape between bounds that are not round.
"""

import math

import numpy as np

_EVEN_SHARES = np.array([1.0, 0.5, 0.2])  # of the draws; the others crowd
_CROWD_PRIOR = math.log(0.03)  # pays for fitting the crowd's place and width
# How often people choose a bound with these digits, within its decade.
_BOUND_PRIORS = {"1": 0.4, "5": 0.15, "2": 0.08, "3": 0.08, "99": 0.03, "25": 0.02, "15": 0.02}


def odds_of_draws(values: np.ndarray) -> tuple[float, float]:
    """The logs of two Bayes factors for a setting: by its bounds and shape, and by shape alone."""
    count, low, high = len(values), values.min(), values.max()
    half = 0.0 if (values % 1).any() else 0.5  # an integer stands for the stretch around it
    starts, start_priors = _round_bounds(low, -1, half > 0)
    ends, end_priors = _round_bounds(high, 1, half > 0)
    size = max(abs(low), abs(high))
    chosen, measured, even, bell = [], [], [], []
    for is_log in (False, True) if low > 0 else (False,):
        scale = np.log if is_log else np.asarray
        points = scale(values)
        stretch = points.sum() if is_log else 0.0
        usable = starts > half if is_log else starts == starts
        widths = scale(ends + half) - scale(starts[usable] - half)[:, None]
        own_width = float(scale(high + half) - scale(low - half)) * (1 + (not half) * 2 / count)
        likelihoods = _log_likelihoods(points, np.append(widths, own_width)) - stretch
        priors = np.log(start_priors[usable, None] * end_priors).ravel()
        chosen.append(np.logaddexp.reduce((likelihoods[:, :-1] + priors).ravel()) - math.log(4))

        # Each fitted number costs the share of its prior range that the data leave open.
        unit = 1 if is_log else size
        bound_cost = math.log(min(max(own_width / count / unit, half / size, 1e-20) / 2.5, 0.3))
        measured.append(np.logaddexp.reduce(likelihoods[:, -1]) + 2 * bound_cost + math.log(0.1))
        spread = max(points.std(), 1e-150)
        normal = -count * math.log(spread * math.sqrt(2 * math.pi * math.e)) - stretch
        measured.append(normal + math.log(min(spread / unit, 2) / (8 * count)))
        even.append(likelihoods[0, -1])
        bell.append(normal)
    return np.logaddexp.reduce(chosen) - np.logaddexp.reduce(measured), max(even) - max(bell)


def _log_likelihoods(points: np.ndarray, widths: np.ndarray) -> np.ndarray:
    """For each share of even draws and each width of the range; shape (shares, widths)."""
    lower, centre, upper = np.sort(points)[np.array([1, 2, 3]) * len(points) // 4]
    spread = max(0.5 * (upper - lower), 0.04 * np.ptp(points), 1e-150)
    crowd = np.exp(-0.5 * ((points - centre) / spread) ** 2) / (spread * math.sqrt(2 * math.pi))
    shares = _EVEN_SHARES[:, None, None]
    densities = shares / np.maximum(widths, 1e-150)[:, None] + (1 - shares) * crowd
    return np.log(densities).sum(axis=2) + _CROWD_PRIOR * (_EVEN_SHARES < 1)[:, None]


def _round_bounds(extreme: float, side: int, is_whole: bool) -> tuple[np.ndarray, np.ndarray]:
    """The round numbers just beyond the lowest (side -1) or highest value, with their priors."""
    priors = {0.0: 0.35} if side * extreme <= 0 else {}
    if extreme:
        decade = 10.0 ** math.floor(math.log10(abs(extreme)))
        for step in (decade / 10, decade, 5 * decade, 10 * decade):
            if bound := side * math.ceil(side * extreme / step - 1e-9) * step:
                digits = f"{abs(bound):.1e}"[:3].replace(".", "").rstrip("0")
                prior = _BOUND_PRIORS.get(digits, 0.03 if len(digits) == 1 else 0.003)
                priors[float(f"{bound:.1e}")] = prior
    if extreme > 0:
        priors.setdefault(decade * (10 if side > 0 else 1), _BOUND_PRIORS["1"])
        if side < 0 and not is_whole:
            priors[decade / 10] = _BOUND_PRIORS["1"] / 2
        if is_whole:
            power = 2.0 ** (side * math.ceil(side * math.log2(extreme)))
            priors[power] = max(priors.get(power, 0), 0.1)
    if is_whole:
        priors = {bound: prior for bound, prior in priors.items() if bound % 1 == 0}
    share = np.array([1 if side > 0 or not bound else 0.3 for bound in priors])  # for its decade
    return np.array(list(priors)), share * list(priors.values())
