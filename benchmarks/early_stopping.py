"""Early stopping against a fixed K of equal error: python -m benchmarks.early_stopping --data ../shared/data"""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from metaprompts.confidence import first_round, settled
from metaprompts.datasets import load_questions
from metaprompts.judges import LocalJudge

ORDERS = 200
Floats = NDArray[np.float64]


def agreement(data: Path) -> Floats:
    judge, rows = LocalJudge(), []
    for case in load_questions(data / "replay" / "llama13b-triviaqa.jsonl"):
        for assertion in judge.read(case.asked, case.response or "")[:1]:
            rows.append([judge.agree(case.asked, assertion.text, sample) for sample in case.samples])
    return np.array(rows)


def ours(row: list[float]) -> int:
    first = first_round(len(row))
    return first if settled([row[:first]], len(row)) else len(row)


def first_five(row: list[float]) -> int:
    return 5 if set(row[:5]) in ({0}, {1}) else len(row)


def report(name: str, rule: Callable[[list[float]], int], drawn: Floats, truth: Floats) -> None:
    sizes = np.arange(1, drawn.shape[1] + 1)
    errors = np.abs(drawn.cumsum(axis=1) / sizes - truth[:, None])
    used = np.array([rule(row) for row in drawn.tolist()])
    error = errors[np.arange(len(used)), used - 1].mean()
    fixed = np.interp(-error, -errors.mean(axis=0), sizes)
    print(f"| {name} | {used.mean():.1f} | {error:.3f} | {fixed:.1f} | {1 - used.mean() / fixed:.1%} |")


def main(data: Path) -> None:
    rows, random = agreement(data), np.random.default_rng(0)
    repeated = np.tile(rows, (ORDERS, 1))
    draws = {
        "shuffled": random.permuted(repeated, axis=1),
        "with replacement": np.take_along_axis(repeated, random.integers(rows.shape[1], size=repeated.shape), axis=1),
    }
    print(f"{len(rows)} answers, {rows.shape[1]} samples each\n")
    print("| Rule | Samples | Mean error | Fixed K of equal error | Saved |\n" + "|---" * 5 + "|")
    for how, drawn in draws.items():
        for name, rule in (("--early-stop", ours), ("First five unanimous", first_five)):
            report(f"{name}, {how}", rule, drawn, repeated.mean(axis=1))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    main(parser.parse_args().data)
