"""The figures that a prompt must not make worse on its way to a higher cMFG."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from metaprompts.metrics.paired import mcnemar_test, sign_flip_test
from metaprompts.records import Case

GuardKind = Literal["failures", "punts", "accuracy", "agreement", "check"]


@dataclass(frozen=True, kw_only=True, slots=True)
class Guard:
    """One guard, measured on the questions where both arms have its figure."""

    name: str
    """The kind, or the name of the user's check."""
    kind: GuardKind
    before: float
    after: float
    loss: float
    """How much worse the prompt is than the baseline; negative when it is better."""
    low: float
    high: float
    """The largest loss that cannot be ruled out."""
    p_value: float
    clear: bool
    tripped: bool
    questions: int


def measure_guards(
    pairs: Sequence[tuple[Case, Case]],
    agreement: Sequence[tuple[float, float]],
    *,
    tolerance: float,
    alpha: float,
    seed: int,
) -> tuple[Guard, ...]:
    """Every guard that these (baseline, prompt) pairs can measure. Failed cases count in the first alone."""

    def guard(kind: GuardKind, values: Iterable[tuple[float | None, float | None]], name: str = "") -> Guard | None:
        known = np.array([pair for pair in values if None not in pair], dtype=float).reshape(-1, 2)
        if not len(known):
            return None
        before, after = known.T
        losses = after - before if kind in ("failures", "punts") else before - after
        if kind == "agreement":
            test = sign_flip_test(losses, alpha=alpha, seed=seed)
        else:
            test = mcnemar_test(losses, alpha=alpha)
        assert test is not None
        return Guard(
            name=name or kind,
            kind=kind,
            before=float(before.mean()),
            after=float(after.mean()),
            loss=test.value,
            low=test.low,
            high=test.high,
            p_value=test.p_value,
            clear=test.clear,
            tripped=test.clear and test.value > tolerance + 1e-9,
            questions=len(known),
        )

    answered = [(a, b) for a, b in pairs if "failed" not in (a.status, b.status)]
    checks = dict.fromkeys(name for _, b in answered for name in b.checks)
    guards = [
        guard("failures", ((a.status == "failed", b.status == "failed") for a, b in pairs)),
        # Declining a question that has no answer is right, so it is no loss.
        guard("punts", ((a.status == "punted", b.status == "punted") for a, b in answered if a.question.answerable)),
        guard("accuracy", ((a.correct, b.correct) for a, b in answered)),
        guard("agreement", agreement),
        *(guard("check", ((a.checks.get(n), b.checks.get(n)) for a, b in answered), n) for n in checks),
    ]
    return tuple(each for each in guards if each)
