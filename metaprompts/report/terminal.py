"""An analysis in the terminal, within 80 columns. All text goes in as `Text`, so none is read as markup."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from metaprompts.metrics import Analysis, Arm, Comparison, Group, breakdown
from metaprompts.metrics.summary import THIN
from metaprompts.records import Case
from metaprompts.report import figures, replies
from metaprompts.report.figures import number, percent, signed
from metaprompts.report.replies import one_line

_STYLES = {"better": "bold green", "worse": "bold red", "inconclusive": "bold yellow"}
_ARMS_A_TABLE = 4


def print_analysis(analysis: Analysis, console: Console, by: str | None = None) -> None:
    """Print the figures, a few real answers and the warnings, then the verdict, where the eye comes to rest."""
    groups = breakdown(analysis, by) if by else ()
    console.print(Text(one_line(figures.setting(analysis)), style="dim"))
    for model, arms in figures.arms_by_model(analysis).items():
        _heading(console, model)
        for start in range(0, len(arms), _ARMS_A_TABLE):
            console.print(_figures(arms[start : start + _ARMS_A_TABLE]))
            console.print()
        console.print(_bins(arms))
    if by:
        _heading(console, f"By {by}")
        console.print(_groups(analysis, by, groups))
    _print_answers(analysis, console)
    if warnings := figures.warnings(analysis):
        console.print()
        for warning in warnings:
            console.print(_hanging(Text("!", style="bold yellow"), Text(one_line(warning))))
    labels = figures.arm_labels(analysis)
    for comparison in analysis.comparisons:
        _print_verdict(comparison, labels[comparison.arm], console)
    if len(analysis.arms) == 1:
        console.print()
        console.print(Text(figures.reading(analysis.arms[0].summary)))
    elif analysis.recommendation and (len(analysis.arms) > 2 or not analysis.comparisons):
        console.print()
        console.print(Text(one_line(analysis.recommendation.reason), style="bold"))


def _heading(console: Console, text: str) -> None:
    console.print()
    console.print(Text(one_line(text), style="bold"))


def _hanging(mark: Text, text: Text) -> Table:
    grid = Table.grid(padding=(0, 1))
    grid.add_column(no_wrap=True)
    grid.add_column(overflow="fold")
    grid.add_row(mark, text)
    return grid


def _table(left: Iterable[str], right: Iterable[str]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for header in left:
        table.add_column(Text(one_line(header)), overflow="fold", max_width=24)
    for header in right:
        table.add_column(Text(one_line(header)), justify="right", overflow="fold")
    return table


def _figures(arms: Sequence[Arm]) -> Table:
    table = _table([""], [arm.prompt for arm in arms])
    for row in figures.figure_rows([arm.summary for arm in arms]):
        style = "bold" if row.label in ("cMFG", "Lift") else "dim" if row.topic == "cost" else ""
        table.add_row(Text(one_line(row.label)), *map(Text, row.cells), style=style)
    return table


def _bins(arms: Sequence[Arm]) -> Table:
    table = Table(box=None, pad_edge=False, header_style="dim", collapse_padding=True)
    table.add_column("Cases by confidence", overflow="fold", max_width=24)
    for index in range(10):
        table.add_column(f".{index}+", justify="right", no_wrap=True)
    for arm in arms:
        counts = (Text(str(each.count), "yellow" if 0 < each.count < THIN else "") for each in arm.summary.bins)
        table.add_row(Text(one_line(arm.prompt)), *counts, style="dim")
    return table


def _groups(analysis: Analysis, column: str, groups: Sequence[Group]) -> Table:
    table = _table([column, "Arm"], ["Scored", "cMFG", "Lift", "Right", *(["Change"] if analysis.comparisons else [])])
    for group in groups:
        changes = {c.arm: change for c, change in zip(analysis.comparisons, group.differences, strict=True)}
        for index, (label, s) in enumerate(zip(figures.arm_labels(analysis), group.summaries, strict=True)):
            cells = [f"{s.scored:,}", number(s.cmfg), number(s.lift), percent(s.accuracy)]
            if change := changes.get(index):
                cells.append(signed(change.value) + ("*" if change.clear else " "))
            table.add_row(Text("" if index else one_line(group.value, 48)), Text(one_line(label)), *cells)
    table.caption = "* a clear change in cMFG" if analysis.comparisons else None
    return table


def _print_answers(analysis: Analysis, console: Console) -> None:
    shown: list[tuple[str, list[tuple[str, Case]]]] = []
    if comparison := replies.featured(analysis):
        shown = [(why, [("before", a), ("after", b)]) for why, a, b in replies.before_and_after(analysis, comparison)]
    elif analysis.arms:
        guesses, hedges = replies.worst(analysis.arms[0].run.cases, 2)
        shown = [("Confident guess", [("", case)]) for case in guesses]
        shown += [("Needless hedge", [("", case)]) for case in hedges]
    if shown:
        arm = figures.arm_labels(analysis)[comparison.arm if comparison else 0]
        _heading(console, f"Answers with {arm}" if len(analysis.arms) > 1 else "Answers")
    for why, cases in shown:
        console.print(Text.assemble((f"{why}: ", "dim"), one_line(cases[0][1].question.question, 140)))
        for label, case in cases:
            console.print(
                Padding(_hanging(Text(label.ljust(6 if label else 0), style="dim"), _reply(case)), (0, 0, 0, 1))
            )


def _reply(case: Case) -> Text:
    text = Text(one_line(case.response, 200))
    hedges = [one_line(piece) for piece, value in replies.segments(case) if value is not None]
    text.highlight_words(filter(None, hedges), "cyan")
    outcome = "" if case.correct is None else ", right" if case.correct else ", wrong"
    scores = f"sounds {number(case.decisiveness)} sure, confidence {number(case.confidence)}{outcome}"
    return text.append(f"\n{scores}", "dim")


def _print_verdict(comparison: Comparison, label: str, console: Console) -> None:
    console.print()
    verdict = (comparison.verdict, _STYLES[comparison.verdict])
    console.print(Text.assemble(one_line(f"{label} against {comparison.baseline}:"), " ", verdict))
    console.print(Padding(Text(one_line(comparison.reason)), (0, 0, 0, 2), expand=False))
