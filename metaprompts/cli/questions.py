from collections.abc import Sequence
from dataclasses import asdict
from itertools import count as numbers
from pathlib import Path
from typing import Annotated

from rich.table import Table
from typer import Argument, Option

from metaprompts.cli import options as o
from metaprompts.cli.printing import console, print_forecast, print_json, say
from metaprompts.datasets.passages import read_passages
from metaprompts.datasets.writing import as_text, check_format
from metaprompts.errors import InputError
from metaprompts.evaluation.arms import Arm, run_arm
from metaprompts.evaluation.drafting import LEVELS, SURE, UNSURE, Drafting, Spread, writer_for
from metaprompts.evaluation.session import Session
from metaprompts.files import check_writable, write_text
from metaprompts.records import Question, Run
from metaprompts.sync import run_sync

_DEFAULT = Path("questions.jsonl")


def command(
    documents: Annotated[
        list[Path] | None, Argument(help="Text, Markdown or HTML files, or folders of them.", metavar="[DOCUMENT]...")
    ] = None,
    *,
    system: o.System = None,
    out: Annotated[
        Path | None, Option("--out", "-o", help=f".jsonl, .json, .csv, .tsv or .txt. Default: {_DEFAULT}.")
    ] = None,
    count: Annotated[int, Option("--count", "--limit", "-n", min=1, max=10_000, help="Questions to draft.")] = 40,
    model: o.ModelName = None,
    writer: Annotated[str | None, Option(help="Another model to write the questions.", metavar="MODEL")] = None,
    context: Annotated[bool, Option(help="Save each question with its passage, as a retriever would add it.")] = True,
    measure: Annotated[bool, Option(help="Ask the model each question, to see where its confidence falls.")] = True,
    samples: o.Samples = 10,
    templates: o.Templates = None,
    seed: o.Seed = 0,
    dry_run: o.DryRun = False,
    as_json: o.Json = False,
    replies: o.Replies,
    judging: o.Judging,
    calls: o.Calls,
) -> None:
    """Draft questions from your system prompt or documents, and show whether they span the model's confidence."""
    passages = read_passages(documents or ())
    check_format(out or _DEFAULT, with_context=context and bool(passages))
    check_writable(out or _DEFAULT)
    if out and any(out.resolve() == source.resolve() for source in (*(documents or ()), system) if source):
        raise InputError(f"{out} is one of the inputs. Give --out another name.")
    with Session([model], **o.merged(calls, replies, judging, templates=templates)) as session:
        own = session.own_system(system) if system or passages else ""
        drafting = Drafting(
            session=session,
            writer=writer_for(session, writer),
            system=own if system else "",
            passages=passages,
            count=count,
            with_context=context,
            seed=seed,
        )
        arm = Arm(client=session.clients[0], system=own, samples=samples)
        # Before any call, so that a mistyped judge costs nothing.
        judging_cost = session.judging_forecast(drafting.stand_ins() if dry_run else (), samples)
        if dry_run:
            drafts = drafting.forecast()
            print_forecast(
                drafts + arm.forecast(drafting.stand_ins()) + judging_cost if measure else drafts, as_json=as_json
            )
            return
        questions = run_sync(drafting.run())
        # Saved first: a budget that runs out while measuring must not cost the set.
        path = _save(questions, out)
        short = f" ({count} were asked for; the rest were repeats or unusable)" * (len(questions) < count)
        say(
            f"Wrote {len(questions)} questions to {path}{short}. A model drafted them: read them first.", stderr=as_json
        )
        run = run_sync(run_arm(session, arm, questions)) if measure else None
    for warning in run.warnings if run else ():
        say(f"Warning: {warning}", stderr=True)
    if as_json:
        print_json({"file": str(path), **_as_json(questions, run)})
    elif run:
        _show(run)


def _save(questions: Sequence[Question], out: Path | None) -> Path:
    """Without --out, a file that the user may have written or edited is never replaced."""
    text = as_text(questions, (out or _DEFAULT).suffix)
    names = (_DEFAULT.with_stem(f"{_DEFAULT.stem}-{n}") if n > 1 else _DEFAULT for n in numbers(1))
    path = out or next(
        name for name in names if not name.exists() or name.read_bytes() == text.encode(errors="replace")
    )
    write_text(path, text)
    return path


def _as_json(questions: Sequence[Question], run: Run | None) -> dict[str, object]:
    rows: list[dict[str, object]] = [{"question": q.question, **q.metadata} for q in questions]
    if run is None:
        return {"questions": rows, "spread": None}
    for row, case in zip(rows, run.cases, strict=True):
        row.update(confidence=case.confidence, status=case.status)
    spread = Spread.of(run.cases)
    return {"questions": rows, "spread": {**asdict(spread), "spans": spread.spans, "reason": spread.advice}}


def _show(run: Run) -> None:
    table = Table("Level", box=None)
    for heading in (f"Unsure (<{UNSURE})", "Torn", f"Sure ({SURE}+)", "Punted", "Failed"):
        table.add_column(heading, justify="right")
    groups = {level: [case for case in run.cases if case.question.metadata["level"] == level] for level in LEVELS}
    for name, cases in {**groups, "all": list(run.cases)}.items():
        table.add_row(name, *map(str, asdict(Spread.of(cases)).values()), style="bold" if name == "all" else None)
    say(f"\nConfidence of {run.model}, from {run.samples} samples a question:")
    console().print(table)
    say(f"\n{Spread.of(run.cases).advice}")
