"""The simulation of Yona et al. 2026: `python -m benchmarks.utility_tax`.

A quarter of the answers are wrong. Confidence is Beta(1.8, 1) when right and Beta(1, 1.3) when wrong. For the
sharper models, both distributions are pulled apart by one factor until AUROC reaches its mark.
"""

import argparse

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq
from scipy.special import beta

from metaprompts.metrics import auroc, recalibrate, smooth_ece, utility_tax

RIGHT, WRONG = 1.8, 1.3


def simulate(factor: float, cases: int, seed: int) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    rng = np.random.default_rng(seed)
    correct = np.arange(cases) % 4 > 0
    return np.where(correct, rng.beta(RIGHT * factor, 1, cases), rng.beta(1, WRONG * factor, cases)), correct


def factor_for(target: float) -> float:
    """Beta(a, 1) beats Beta(1, b) with chance 1 - b B(a + 1, b)."""
    return float(brentq(lambda f: 1 - WRONG * f * beta(RIGHT * f + 1, WRONG * f) - target, 0.5, 20))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=200_000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    print(
        "| Right | Wrong | AUROC | Tax at 5% error | Smooth ECE | After isotonic, held out |\n|---|---|--:|--:|--:|--:|"
    )
    for factor in (1.0, factor_for(0.85), factor_for(0.95)):
        confidence, correct = simulate(factor, options.cases, options.seed)
        fitted = recalibrate(*simulate(factor, options.cases, options.seed + 1))
        assert fitted
        print(
            f"| Beta({RIGHT * factor:.2f}, 1) | Beta(1, {WRONG * factor:.2f}) | {auroc(confidence, correct):.3f} "
            f"| {utility_tax(confidence, correct):.3f} | {smooth_ece(confidence, correct):.3f} "
            f"| {smooth_ece(fitted(confidence), correct):.3f} |"
        )


if __name__ == "__main__":
    main()
