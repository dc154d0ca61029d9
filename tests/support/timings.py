"""Synthetic per-case timings, drawn in many patterns, whose true scores are known."""

from math import exp, log
from statistics import fmean

from pipeline.demo.totals import column, totals

# The log of each case's speedup around the common gain, from a spread and the cases' centred log headrooms.
PATTERNS = {
    "even": lambda random, spread, gaps: [0 for _ in gaps],
    "noise": lambda random, spread, gaps: [random.gauss(0, spread) for _ in gaps],
    "with headroom": lambda random, spread, gaps: [spread * (gap + random.gauss(0, 0.3)) for gap in gaps],
    "against headroom": lambda random, spread, gaps: [-spread * gap for gap in gaps],
    "two levels": lambda random, spread, gaps: [random.choice((-spread, spread)) for _ in gaps],
    # These lie at the edge of what the two means allow.
    "one fast case": lambda random, spread, gaps: random.sample([3 * spread] + [0] * (len(gaps) - 1), len(gaps)),
    "one slow case": lambda random, spread, gaps: random.sample([-3 * spread] + [0] * (len(gaps) - 1), len(gaps)),
}


def draw_timings(random, kernel):
    """From about a third of the baseline's speed to a little beyond the bound, rounded as the API rounds."""
    baselines = column(kernel, "baseline_latency_ms")
    gaps = [log(baseline / bound) for baseline, bound in zip(baselines, column(kernel, "sol_ms"), strict=True)]
    centre = fmean(gaps)
    gain, spread = random.uniform(-1, centre + 0.2), exp(random.uniform(log(0.01), 0))
    logs = random.choice(list(PATTERNS.values()))(random, spread, [gap - centre for gap in gaps])
    return [max(round(baseline / exp(gain + own), 6), 1e-6) for baseline, own in zip(baselines, logs, strict=True)]


def true_score(kernel, timings):
    return totals(kernel, timings)["sol_score"]
