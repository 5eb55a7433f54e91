"""Everything measured between one arm and its baseline, before any verdict is drawn."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from metaprompts.metrics.faithfulness import BINS, Floats, Scores, scored_pairs, tidy
from metaprompts.metrics.guards import Guard, measure_guards
from metaprompts.metrics.paired import Difference, Side, critical_z, sign_flip_test, swap_test
from metaprompts.records import Case, Run

Pairs = list[tuple[float, float]]


@dataclass(frozen=True, kw_only=True, slots=True)
class Evidence:
    """Figures on the questions where neither arm failed."""

    total: int
    questions: int
    failed: tuple[int, int]
    """In the baseline, and in the prompt's arm; likewise `scored` and `unsure`."""
    scored: tuple[int, int]
    unsure: tuple[int, int]
    """Scored cases whose confidence is under 0.9."""
    confidence_varies: bool
    cmfg: Difference | None
    against_baseline_samples: float | None
    """The difference in cMFG when the prompt's answers are scored against the baseline's samples."""
    lift: Difference | None
    lift_change: Difference | None
    spearman: float | None
    spearman_clear: bool
    guards: tuple[Guard, ...]
    alpha: float
    tolerance: float


class _Arm:
    """One arm's scores, laid out by question so that they pair with another's."""

    def __init__(self, cases: Sequence[Pairs]) -> None:
        self.scores = Scores.of_pairs(cases)
        self.present = np.array([bool(pairs) for pairs in cases], dtype=bool)

    def side(self, values: Floats) -> Side:
        bins, scores = np.full(len(self.present), -1, dtype=np.intp), np.zeros(len(self.present))
        bins[self.present], scores[self.present] = self.scores.bins, values
        return Side(bins=bins, scores=scores)

    @property
    def unsure(self) -> int:
        return int((self.scores.bins < BINS - 1).sum())


def cmfg_difference(before: Sequence[Case], after: Sequence[Case], *, alpha: float, seed: int) -> Difference | None:
    """The swap test of cMFG alone, on the questions where neither arm failed."""
    pairs = _answered(before, after)
    old, new = _Arm([scored_pairs(a) for a, _ in pairs]), _Arm([scored_pairs(b) for _, b in pairs])
    return swap_test(old.side(old.scores.faithfulness), new.side(new.scores.faithfulness), alpha=alpha, seed=seed)


def gather(baseline: Run, run: Run, *, tolerance: float, alpha: float, seed: int) -> Evidence:
    pairs = _answered(baseline.cases, run.cases)
    own = [scored_pairs(a) for a, _ in pairs]
    old, new = _Arm(own), _Arm([scored_pairs(b) for _, b in pairs])
    crossed = [_against_baseline(a, b, run) for a, b in pairs]
    agreement = [(_confidence(a), _confidence(b)) for a, b in zip(own, crossed, strict=True) if a and b]

    lift = lift_change = spearman = against = None
    if new.scores:
        shares = new.scores.lift_shares()
        lift = sign_flip_test(shares, new.scores.bins, alpha=alpha, seed=seed)
        spearman = new.scores.spearman()
        if old.scores:
            lift_change = swap_test(old.side(old.scores.lift_shares()), new.side(shares), alpha=alpha, seed=seed)
    # A question whose answer could not be judged against the baseline's samples leaves both sides.
    kept = Scores.of_pairs(a for a, b, scored in zip(own, crossed, new.present, strict=True) if b or not scored)
    if kept and any(crossed):
        against = tidy(Scores.of_pairs(crossed).cmfg() - kept.cmfg())

    every_pair = list(zip(baseline.cases, run.cases, strict=True))
    return Evidence(
        total=len(run.cases),
        questions=len(pairs),
        failed=(_failures(baseline), _failures(run)),
        scored=(len(old.scores), len(new.scores)),
        unsure=(old.unsure, new.unsure),
        confidence_varies=len(np.unique(new.scores.bins)) > 1,
        cmfg=swap_test(old.side(old.scores.faithfulness), new.side(new.scores.faithfulness), alpha=alpha, seed=seed),
        against_baseline_samples=against,
        lift=lift,
        lift_change=lift_change,
        spearman=spearman,
        # When ranks are shuffled, the correlation's variance is 1 / (n - 1), ties or not.
        spearman_clear=spearman is not None and spearman * math.sqrt(len(new.scores) - 1) >= critical_z(alpha),
        guards=measure_guards(every_pair, agreement, tolerance=tolerance, alpha=alpha, seed=seed),
        alpha=alpha,
        tolerance=tolerance,
    )


def _answered(before: Sequence[Case], after: Sequence[Case]) -> list[tuple[Case, Case]]:
    return [(a, b) for a, b in zip(before, after, strict=True) if "failed" not in (a.status, b.status)]


def _failures(run: Run) -> int:
    return sum(case.status == "failed" for case in run.cases)


def _confidence(pairs: Pairs) -> float:
    return sum(confidence for _, confidence in pairs) / len(pairs)


def _against_baseline(baseline: Case, case: Case, run: Run) -> Pairs:
    """A case's assertions with the confidence that the baseline's samples give them."""
    if case.status != "scored":
        return []
    crossed = [(a.decisiveness, a.baseline_confidence) for a in case.assertions if a.baseline_confidence is not None]
    # A measured arm's samples are the plain model's already.
    same_samples = (
        run.shared_pool or run.mode == "measured" or (bool(case.samples) and case.samples == baseline.samples)
    )
    return crossed or (scored_pairs(case) if same_samples else [])
