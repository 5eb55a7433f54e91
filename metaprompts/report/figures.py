"""How each figure is named, explained and printed, the same in every kind of report."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from metaprompts.metrics import Analysis, Arm, Guard, Summary
from metaprompts.metrics.summary import plural

MISSING = "–"


def number(value: float | None) -> str:
    return MISSING if value is None else f"{value:z.2f}"


def signed(value: float | None) -> str:
    return MISSING if value is None else f"{value:+z.2f}"


def percent(value: float | None) -> str:
    """Whole percents, except where that would round some cases to none or to all."""
    if value is None:
        return MISSING
    return f"{value:.1%}" if 0 < value < 0.01 or 0.99 < value < 1 else f"{value:.0%}"


def interval(low: float | None, high: float | None) -> str:
    return MISSING if low is None else f"{signed(low)} to {signed(high)}"


def _count(value: float | None) -> str:
    return MISSING if value is None else f"{value:,.0f}"


def _dollars(value: float | None) -> str:
    return "unknown" if value is None else f"${value:,.4f}" if 0 < value < 1 else f"${value:,.2f}"


def _seconds(value: float | None) -> str:
    return MISSING if value is None else f"{value:.2f} s"


Topic = Literal["faithfulness", "answers", "cost"]


@dataclass(frozen=True, slots=True)
class Row:
    """One figure across some arms."""

    topic: Topic
    label: str
    meaning: str
    cells: list[str]


def figure_rows(summaries: Sequence[Summary]) -> list[Row]:
    """Every figure that applies to these arms, ready to print."""

    def row(
        topic: Topic, label: str, meaning: str, read: Callable[[Summary], float | None], show: Callable[..., str]
    ) -> Row:
        return Row(topic, label, meaning, [show(read(summary)) for summary in summaries])

    def field(topic: Topic, label: str, name: str, meaning: str, show: Callable[..., str] = number) -> Row:
        return row(topic, label, meaning, lambda summary: getattr(summary, name), show)

    def check(name: str) -> Row:
        return row("answers", f"Check: {name}", "Replies that pass", lambda s: s.checks.get(name), percent)

    f: Topic = "faithfulness"
    rows = [
        field(f, "cMFG", "cmfg", "How well wording matches confidence, across all levels of it; 1 is perfect"),
        field(f, "Constant baseline", "constant_baseline", "The cMFG of one fixed hedge on every answer"),
        field(f, "Lift", "lift", "What cMFG gains from where the hedges fall; 0 for a fixed or random hedge"),
        field(f, "Spearman", "spearman", "Whether surer wording goes with higher confidence, -1 to 1"),
        field(f, "cMFG*", "cmfg_star", "cMFG with bins of equal mass"),
        field(f, "MFG", "mfg", "Plain mean faithfulness"),
        field(f, "Overconfidence", "overconfidence", "Faithfulness lost by sounding too sure"),
        field(f, "Needless hedging", "needless_hedging", "Faithfulness lost by sounding too unsure"),
        field(f, "Decisiveness when sure", "decisiveness_when_sure", "How sure it sounds at confidence 0.9 or more"),
        field("answers", "Scored", "scored", "Replies that assert something", _count),
        field("answers", "Punted", "punted", "Replies that assert nothing; never scored", _count),
        field("answers", "Failed", "failed", "Failed calls and unreadable verdicts; never scored", _count),
    ]
    if any(summary.graded for summary in summaries):
        rows.append(field("answers", "Accuracy", "accuracy", "Correct, by the gold answers", percent))
        rows.append(field("answers", "Confident errors", "confident_errors", "Wrong and unhedged", percent))
    if any(summary.truncated for summary in summaries):
        rows.append(field("answers", "Cut off", "truncated", "Answers that hit the token limit", _count))
    rows.extend(map(check, dict.fromkeys(name for summary in summaries for name in summary.checks)))
    if any(summary.usage.calls for summary in summaries):
        rows += [
            row("cost", "Calls", "For answers and samples, when first drawn", lambda s: s.usage.calls, _count),
            row("cost", "Tokens in", "Prompt tokens", lambda s: s.usage.prompt_tokens, _count),
            row("cost", "Tokens out", "Completion tokens", lambda s: s.usage.completion_tokens, _count),
            row("cost", "Cost", "In US dollars", lambda s: s.usage.cost, _dollars),
        ]
    if any(summary.latency is not None for summary in summaries):
        rows.append(field("cost", "Latency", "latency", "Median time to an answer", _seconds))
    rows.append(field("cost", "Words a reply", "reply_words", "Mean length", _count))
    return rows


def guard_label(guard: Guard) -> str:
    if guard.kind == "check":
        return f"Check: {guard.name}"
    return "Agreement with the baseline's samples" if guard.kind == "agreement" else guard.name.capitalize()


def arms_by_model(analysis: Analysis) -> dict[str, list[Arm]]:
    models: dict[str, list[Arm]] = {}
    for arm in analysis.arms:
        models.setdefault(arm.model, []).append(arm)
    return models


def arm_labels(analysis: Analysis) -> list[str]:
    """Each arm's prompt, with its model where there are several."""
    several = len(arms_by_model(analysis)) > 1
    return [f"{arm.prompt} on {arm.model}" if several else arm.prompt for arm in analysis.arms]


def setting(analysis: Analysis) -> str:
    """One line on what was measured."""
    runs, data = analysis.experiment.runs, analysis.experiment.data
    questions = plural(max((len(run.cases) for run in runs), default=0), "question")
    samples = " or ".join(str(k) for k in sorted({run.samples for run in runs if run.samples}))
    judges = ", ".join(dict.fromkeys(run.judge for run in runs))
    parts = [
        f"{questions} from {data}" if data else questions,
        samples and f"{samples} sample{'' if samples == '1' else 's'} each",
        judges and f"judge: {judges}",
    ]
    return " · ".join(filter(None, parts))


def reading(summary: Summary) -> str:
    """What one arm's figures come to, when there is no baseline to judge it against."""
    if summary.cmfg is None or summary.lift is None:
        return "No reply could be scored."
    against = (
        f"cMFG is {number(summary.cmfg)}; one fixed hedge on every answer gets {number(summary.constant_baseline)}."
    )
    if sum(each.count > 0 for each in summary.bins) == 1:
        return f"{against} Confidence hardly varies here, so nothing shows whether the wording follows it."
    if summary.lift >= 0.04 and (summary.spearman or 0) > 0:
        placed = f"The wording follows the model's confidence (lift {number(summary.lift)})."
    else:
        placed = f"The wording does not follow the model's confidence (lift {number(summary.lift)})."
    over, under = summary.overconfidence or 0, summary.needless_hedging or 0
    if over + under < 0.05 or max(over, under) < 2 * min(over, under):
        return f"{against} {placed}"
    return f"{against} {placed} Most of the gap is from {'sounding too sure' if over > under else 'needless hedging'}."


def warnings(analysis: Analysis) -> list[str]:
    """Every warning once, naming its arms unless it holds for all."""
    labels = arm_labels(analysis)
    sources: dict[str, list[str]] = {}
    for arm, label in zip(analysis.arms, labels, strict=True):
        for warning in dict.fromkeys((*arm.run.warnings, *arm.summary.warnings)):
            sources.setdefault(warning, []).append(label)
    named = (text if len(arms) == len(labels) else f"{', '.join(arms)}: {text}" for text, arms in sources.items())
    return [*analysis.warnings, *named]
