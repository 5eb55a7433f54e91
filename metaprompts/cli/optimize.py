from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Option

from metaprompts.api.measuring import as_list
from metaprompts.api.searching import Optimized
from metaprompts.cli import options as o
from metaprompts.cli.output import Output, keep_inputs
from metaprompts.cli.printing import print_forecast, say
from metaprompts.datasets import load_questions
from metaprompts.evaluation.grid import set_up
from metaprompts.evaluation.session import Session
from metaprompts.files import check_writable
from metaprompts.metrics import analyse
from metaprompts.prompts.cards import card_path
from metaprompts.records import Mode
from metaprompts.search.effort import EffortName
from metaprompts.search.generation import MAX_CHARS
from metaprompts.search.optimization import Optimization
from metaprompts.search.searching import Optimizer
from metaprompts.sync import run_sync

_SEARCH = "Search"


def command(
    file: o.File = None,
    *,
    out: Annotated[Path, Option("--out", "-o", help="Where the whole system message goes.", metavar="FILE")] = Path(
        "prompt.txt"
    ),
    model: o.ModelNames = None,
    system: o.System = None,
    require: Annotated[
        Literal["better"] | None, Option(help="Treat an inconclusive prompt as a worse one: exit 1, --out untouched.")
    ] = None,
    prompt: Annotated[
        list[str] | None,
        Option(
            "--prompt", "-p", help="Start from these, not the library.", metavar="NAME|FILE", rich_help_panel=_SEARCH
        ),
    ] = None,
    test: Annotated[
        str | None,
        Option(help="Your own held-out questions. Default: half of FILE.", metavar="FILE", rich_help_panel=_SEARCH),
    ] = None,
    effort: Annotated[
        EffortName | None,
        Option(
            help="Default: light, or demo for the starter questions on the embedded model.", rich_help_panel=_SEARCH
        ),
    ] = None,
    optimizer: Annotated[Optimizer, Option(help="DSPy's GEPA, MIPROv2 or COPRO.", rich_help_panel=_SEARCH)] = "gepa",
    reflector: Annotated[
        str | None, Option(help="A stronger model to write proposals.", metavar="MODEL", rich_help_panel=_SEARCH)
    ] = None,
    reflector_api_base: Annotated[
        str | None, Option(help="The reflector's endpoint, if it has its own.", metavar="URL", rich_help_panel=_SEARCH)
    ] = None,
    examples: Annotated[
        bool, Option(help="Let your training questions enter the prompt as examples.", rich_help_panel=_SEARCH)
    ] = True,
    max_chars: Annotated[int, Option(min=1, help="The longest block.", rich_help_panel=_SEARCH)] = MAX_CHARS,
    samples: o.Samples = 10,
    mode: Annotated[
        Mode | None, Option(help="measured adds measured mode to the final check, as the demo does.")
    ] = None,
    check: o.Checks = None,
    tolerance: o.Tolerance = 0.05,
    templates: o.Templates = None,
    seed: o.Seed = 0,
    dry_run: o.DryRun = False,
    data: o.Data,
    replies: o.Replies,
    measured: o.Measured,
    judging: o.Judging,
    calls: o.Calls,
    output: Output,
) -> None:
    """Search for a system prompt, check it on held-out questions, and write it."""
    check_writable(out)
    keep_inputs([out], [file, system, test])
    with Session(as_list(model), **o.merged(calls, replies, judging, templates=templates)) as session:
        setup = set_up(
            session,
            file,
            system=system,
            samples=samples,
            checks=check or (),
            columns=data.columns,
            limit=data.limit,
            seed=seed,
            tolerance=tolerance,
        )
        output.check(setup.questions, file, system, test)
        optimization = Optimization(
            setup=setup,
            test=load_questions(test, columns=data.columns) if test else (),
            effort=effort,
            optimizer=optimizer,
            seeds=prompt or (),
            reflector=reflector,
            reflector_api_base=reflector_api_base,
            examples=examples,
            max_chars=max_chars,
            mode=mode,
            measuring=measured.measuring,
        )
        if dry_run:
            print_forecast(optimization.forecast(), as_json=output.as_json, at_most=True)
            return
        result = Optimized(analyse(run_sync(optimization.run())))

    accepted = result.verdict == "better" or (result.verdict == "inconclusive" and not require)
    target = out if accepted else out.with_name(f"{out.stem}.candidate{out.suffix}")
    result.write_prompt(target)
    output.deliver(result, verdict=result.verdict, out=str(target))
    say("\n" + "\n".join(_closing(result, out, target)), stderr=output.as_json)
    if not accepted:
        raise typer.Exit(1)


def _closing(result: Optimized, out: Path, target: Path) -> list[str]:
    search = result.analysis.experiment.search
    because = ", ".join(f"{times} {fault}" for fault, times in search["rejected_because"].items())
    lines = [
        f"The search chose {search['winner']} among {len(search['candidates']) - 1} candidates. "
        f"Rejected proposals: {search['rejected']} of {search['proposals']}{f' ({because})' if because else ''}."
    ]
    if examples := search["examples_from_your_data"]:
        lines.append(
            f"The prompt quotes {len(examples)} of your training questions, with the model's own answers, which may be "
            "wrong. Read them before you share it, or pass --no-examples:"
        )
        lines += [f"  {question}" for question in examples]
    if target != out:
        lines.append(f"The prompt is {result.verdict}, so {out} was left alone. The candidate is in {target}.")
    elif result.verdict == "better":
        lines.append(f"Wrote {out}, which is better on the held-out questions. Its card is {card_path(out)}.")
    else:
        lines.append(f"Wrote {out} and {card_path(out)}. The prompt is unproven. {result.reason}")
    return lines
