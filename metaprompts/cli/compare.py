from dataclasses import replace
from pathlib import Path
from typing import Annotated, TypeVar

from typer import Option

from metaprompts.api.result import Result
from metaprompts.cli import options as o
from metaprompts.cli.output import FailOn, MinCmfg, Output, gate
from metaprompts.cli.printing import print_forecast
from metaprompts.cli.score import judge_and_deliver
from metaprompts.errors import InputError
from metaprompts.evaluation.config import Config, read_config
from metaprompts.evaluation.grid import Grid, set_up, several
from metaprompts.evaluation.recorded import joined
from metaprompts.evaluation.session import Session
from metaprompts.metrics import analyse
from metaprompts.records import Mode
from metaprompts.sync import run_sync

T = TypeVar("T")


def command(
    file: o.File = None,
    *,
    prompt: Annotated[
        list[str] | None,
        Option(
            "--prompt",
            "-p",
            help="A template, a file, none or measured; repeat it. The first is the baseline.",
            metavar="NAME|FILE|none",
        ),
    ] = None,
    model: o.ModelNames = None,
    system: o.System = None,
    config: Annotated[Path | None, Option(help="An experiment in TOML; options override it.", metavar="FILE")] = None,
    run: Annotated[
        list[str] | None, Option(help="Compare saved runs and call no model; repeat it.", metavar="NAME")
    ] = None,
    samples: Annotated[
        int | None, Option("--samples", "-k", min=1, max=1000, help="Samples a question. Default: 10.", metavar="K")
    ] = None,
    mode: Annotated[Mode | None, Option(help="measured adds a measured arm for each prompt.")] = None,
    shared_pool: Annotated[
        bool, Option("--shared-pool", help="Score every arm against the baseline's samples: one call a question.")
    ] = False,
    early_stop: o.EarlyStop = False,
    check: o.Checks = None,
    tolerance: Annotated[
        float | None, Option(min=0, max=1, help="The loss that a guard lets pass. Default: 0.05.")
    ] = None,
    templates: o.Templates = None,
    seed: Annotated[int | None, Option(min=0, help="Seeds the paired tests. Default: 0.")] = None,
    dry_run: o.DryRun = False,
    fail_on: FailOn = None,
    min_cmfg: MinCmfg = None,
    data: o.Data,
    replies: o.Replies,
    measured: o.Measured,
    judging: o.Judging,
    calls: o.Calls,
    output: Output,
) -> None:
    """A/B test prompts on models, and say which to ship."""
    if config is None and file and file.lower().endswith(".toml"):
        config, file = Path(file), None
    filed = read_config(config) if config else Config()
    file, system, prompts = file or filed.questions, system or filed.system, prompt or filed.prompts
    check, output = [*filed.checks, *(check or ())], replace(output, by=output.by or filed.by)
    seed, tolerance = _given(seed, filed.seed), _given(tolerance, filed.tolerance)
    calls = replace(
        calls, max_calls=_given(calls.max_calls, filed.max_calls), max_cost=_given(calls.max_cost, filed.max_cost)
    )
    calls = replace(calls, router=calls.router or filed.router)
    judging = o.Judging(
        judge=judging.judge or filed.judge, judge_api_base=judging.judge_api_base or filed.judge_api_base
    )
    options = o.merged(calls, replies, judging, templates=templates)

    if run:
        if file or prompts or model or data.limit:
            raise InputError("--run compares saved runs, so it takes no FILE, --prompt, --model or --limit.")
        experiment = replace(joined(run), seed=seed, tolerance=tolerance)
        result = judge_and_deliver(experiment, options, check, output, *run, dry_run=dry_run)
    else:
        with Session(filed.chosen(model or (), options), **options) as session:
            variants = several(session, prompts, mode or filed.mode, measured.measuring)
            setup = set_up(
                session,
                file,
                system=system,
                samples=samples or filed.samples,
                checks=check,
                columns=filed.columns | data.columns,
                limit=data.limit or filed.limit,
                seed=seed,
                tolerance=tolerance,
            )
            output.check(setup.questions, file, system, config, *(block.path for block, _ in variants))
            grid = Grid(setup, variants, shared_pool or filed.shared_pool, early_stop or filed.early_stop)
            if dry_run:
                print_forecast(grid.forecast(), as_json=output.as_json, at_most=grid.early_stop)
                return
            result = Result(analyse(run_sync(grid.run("compare"))))
        output.deliver(result)
    if result:
        gate(result, _given(min_cmfg, filed.min_cmfg), fail_on or filed.fail_on)


def _given(option: T | None, filed: T) -> T:
    return filed if option is None else option
