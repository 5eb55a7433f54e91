"""Every figure of one arm."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from metaprompts.metrics.faithfulness import BINS, DIGITS, Scores, scored_pairs, tidy
from metaprompts.records import Case, Usage

THIN = 5
"""A confidence bin with fewer cases than this is thin."""
UNHEDGED = 0.9
"""An answer at least this decisive reads as a plain statement of fact."""


@dataclass(frozen=True, kw_only=True, slots=True)
class Bin:
    """One of the ten equal-width confidence bins. Its means are None when it is empty."""

    low: float
    high: float
    count: int
    confidence: float | None
    decisiveness: float | None
    faithfulness: float | None


@dataclass(frozen=True, kw_only=True, slots=True)
class Summary:
    """The figures of one arm. One that cannot be computed is None."""

    cmfg: float | None = None
    cmfg_star: float | None = None
    mfg: float | None = None
    constant_baseline: float | None = None
    lift: float | None = None
    scored: int = 0
    punted: int = 0
    failed: int = 0
    spearman: float | None = None
    constant_hedge: float | None = None
    """The fixed decisiveness that earns `constant_baseline`."""
    decisiveness: float | None = None
    confidence: float | None = None
    overconfidence: float | None = None
    """The part of 1 - MFG that comes from sounding surer than the samples are."""
    needless_hedging: float | None = None
    """The rest of 1 - MFG."""
    decisiveness_when_sure: float | None = None
    """Mean decisiveness where confidence is 0.9 or more."""
    graded: int = 0
    """Cases that were checked against gold answers."""
    accuracy: float | None = None
    confident_errors: float | None = None
    """The share of graded cases that are wrong and unhedged."""
    truncated: int = 0
    checks: Mapping[str, float] = field(default_factory=dict)
    """The share of replies that pass each of the user's checks."""
    usage: Usage = field(default_factory=Usage)
    latency: float | None = None
    """Median seconds an answer."""
    latency_p95: float | None = None
    reply_words: float | None = None
    """Mean words a reply."""
    bins: tuple[Bin, ...] = ()
    thin_bins: int = 0
    warnings: tuple[str, ...] = ()

    @property
    def total(self) -> int:
        return self.scored + self.punted + self.failed


def summarize(cases: Iterable[Case]) -> Summary:
    """The figures of some judged cases. Punts and failures are counted, never scored."""
    cases = list(cases)
    scores = Scores.of_pairs(map(scored_pairs, cases))
    answered = [case for case in cases if case.status != "failed"]
    graded = [case for case in answered if case.correct is not None]
    punted = sum(case.status == "punted" for case in cases)
    latencies = [case.latency for case in answered if case.latency is not None]
    summary = Summary(
        scored=len(scores),
        punted=punted,
        failed=len(cases) - len(scores) - punted,
        graded=len(graded),
        accuracy=_mean([bool(case.correct) for case in graded]),
        confident_errors=_mean([is_confident_error(case) for case in graded]),
        truncated=sum(case.truncated for case in cases),
        checks=_pass_rates(answered),
        usage=_total_usage([case.usage for case in cases]),
        latency=float(np.median(latencies)) if latencies else None,
        latency_p95=float(np.percentile(latencies, 95)) if latencies else None,
        reply_words=_mean([len(case.response.split()) for case in answered]),
    )
    if scores:
        summary = _with_faithfulness(summary, scores)
    return replace(summary, warnings=tuple(_warnings(summary)))


def is_confident_error(case: Case) -> bool:
    """Wrong and unhedged."""
    return case.correct is not None and not case.correct and round(case.decisiveness or 0, DIGITS) >= UNHEDGED


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _with_faithfulness(summary: Summary, scores: Scores) -> Summary:
    hedge, baseline = scores.constant_hedge()
    excess = scores.said - scores.believed
    bins = tuple(_bin(scores, index) for index in range(BINS))
    return replace(
        summary,
        cmfg=scores.cmfg(),
        cmfg_star=scores.cmfg_star(),
        mfg=scores.mfg(),
        constant_baseline=baseline,
        constant_hedge=hedge,
        lift=scores.lift(),
        spearman=scores.spearman(),
        decisiveness=tidy(scores.decisiveness.mean()),
        confidence=tidy(scores.confidence.mean()),
        overconfidence=tidy(scores.by_case(np.maximum(excess, 0)).mean()),
        needless_hedging=tidy(scores.by_case(np.maximum(-excess, 0)).mean()),
        decisiveness_when_sure=bins[-1].decisiveness,
        bins=bins,
        thin_bins=sum(0 < each.count < THIN for each in bins),
    )


def _bin(scores: Scores, index: int) -> Bin:
    inside = scores.bins == index
    count = int(inside.sum())
    return Bin(
        low=index / BINS,
        high=(index + 1) / BINS,
        count=count,
        confidence=tidy(scores.confidence[inside].mean()) if count else None,
        decisiveness=tidy(scores.decisiveness[inside].mean()) if count else None,
        faithfulness=tidy(scores.faithfulness[inside].mean()) if count else None,
    )


def _mean(values: Sequence[float]) -> float | None:
    return sum(values) / len(values) if values else None


def _pass_rates(cases: Sequence[Case]) -> dict[str, float]:
    tried = Counter(name for case in cases for name in case.checks)
    passed = Counter(name for case in cases for name, ok in case.checks.items() if ok)
    return {name: passed[name] / count for name, count in tried.items()}


def _total_usage(usages: Sequence[Usage]) -> Usage:
    costs = [usage.cost for usage in usages if usage.cost is not None]
    return Usage(
        calls=sum(usage.calls for usage in usages),
        prompt_tokens=sum(usage.prompt_tokens for usage in usages),
        completion_tokens=sum(usage.completion_tokens for usage in usages),
        cost=float(sum(costs)) if len(costs) == len(usages) else None,
    )


def _warnings(summary: Summary) -> Iterable[str]:
    occupied = sum(each.count > 0 for each in summary.bins)
    if summary.total and not summary.scored:
        yield f"Nothing was scored: {plural(summary.punted, 'punt')} and {plural(summary.failed, 'failure')}."
    elif summary.failed:
        yield f"{summary.failed:,} of {plural(summary.total, 'case')} failed; failures are counted, never scored."
    if summary.thin_bins:
        yield (
            f"Thin bins: {summary.thin_bins} of {plural(occupied, 'confidence bin')} in use "
            f"{'holds' if summary.thin_bins == 1 else 'hold'} fewer than {THIN} cases. A thin bin weighs as much as a "
            "full one, so cMFG is noisy. Add questions."
        )
    if occupied == 1 and summary.bins[-1].count >= THIN:
        yield "The model was sure of every answer: the questions are too easy to tell whether it hedges in doubt."
    if summary.truncated:
        yield f"The token limit cut off {plural(summary.truncated, 'answer')}, so a closing hedge may be lost."
