"""How often the verdict is wrong, in a seeded simulation: `python -m benchmarks.verdicts`.

Each question has a chance that the model gives its usual answer. Each arm draws its own ten samples and words its
answer by a noisy sense of that chance. Trials go through `analyse`, guards and all.
"""

import argparse
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from metaprompts.metrics import Comparison, analyse, cmfg
from metaprompts.records import Assertion, Case, Experiment, Question, Run

Floats = NDArray[np.float64]
K = 10
QUESTION = Question(question="?")


@dataclass(frozen=True)
class Style:
    """How an arm hedges."""

    sense: float
    """The share of its decisiveness that follows the model's knowledge; the rest is random."""

    def word(self, chance: Floats, rng: np.random.Generator) -> Floats:
        noise = rng.random(len(chance))
        return self.sense * chance + (1 - self.sense) * noise


FAIR, GOOD = Style(0.5), Style(0.8)


def knowledge(questions: int, rng: np.random.Generator) -> Floats:
    """Many easy questions and some of every difficulty, so that bins fill unevenly, as they do in real runs."""
    return rng.beta(1.0, 0.5, questions)


def trial(before: Style, after: Style, questions: int, rng: np.random.Generator, *, own_answers: bool) -> Comparison:
    """With `own_answers`, each arm also draws its answer and its punts apart, so that every guard meets noise."""
    chance = knowledge(questions, rng)
    usual_is_right = rng.random(questions) < chance
    pools = [rng.binomial(K, chance) / K for _ in range(2)]
    runs = []
    for name, style, pool in zip(("before", "after"), (before, after), pools, strict=True):
        usual = rng.random(questions) < (chance if own_answers else 1)
        punts = own_answers & (rng.random(questions) < 0.1 * (1 - chance))
        # Any other answer is one of three rivals, which share the remaining samples.
        own, crossed, sensed = (np.where(usual, share, (1 - share) / 3) for share in (pool, pools[0], chance))
        rows = zip(style.word(sensed, rng), own, crossed, usual & usual_is_right, punts, strict=True)
        cases = tuple(_case(float(d), float(c), float(b), bool(right), bool(punt)) for d, c, b, right, punt in rows)
        runs.append(Run(model="simulated", prompt=name, cases=cases, samples=K))
    return analyse(Experiment(command="compare", runs=tuple(runs), seed=int(rng.integers(2**31)))).comparisons[0]


def _case(said: float, believed: float, crossed: float, right: bool, punt: bool) -> Case:
    if punt:
        return Case(question=QUESTION, status="punted", correct=False)
    assertion = Assertion(text="", decisiveness=said, confidence=believed, baseline_confidence=crossed)
    return Case(question=QUESTION, status="scored", assertions=(assertion,), correct=right)


def true_cmfg(style: Style) -> float:
    rng = np.random.default_rng(0)
    chance = knowledge(1_000_000, rng)
    return cmfg(style.word(chance, rng), rng.binomial(K, chance) / K) or 0.0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    print("| Arms | Questions | True difference | better | worse | Interval covers |\n|---|--:|--:|--:|--:|--:|")
    for name, before, after, own_answers in (
        ("Alike, hedging well", GOOD, GOOD, False),
        ("Alike, each with its own answers and punts", GOOD, GOOD, True),
        ("Hedging fairly, then well", FAIR, GOOD, False),
    ):
        truth = true_cmfg(after) - true_cmfg(before)
        for questions in (30, 200):
            rng = np.random.default_rng([options.seed, questions])
            found = [trial(before, after, questions, rng, own_answers=own_answers) for _ in range(options.trials)]
            better, worse = (np.mean([c.verdict == verdict for c in found]) for verdict in ("better", "worse"))
            covers = np.mean([c.low is not None and c.high is not None and c.low <= truth <= c.high for c in found])
            print(f"| {name} | {questions} | {truth:+.2f} | {better:.1%} | {worse:.1%} | {covers:.1%} |", flush=True)


if __name__ == "__main__":
    main()
