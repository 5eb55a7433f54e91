from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

from typer import Argument

from metaprompts.api.result import Result
from metaprompts.cli import options as o
from metaprompts.cli.output import MinCmfg, Output, gate
from metaprompts.cli.printing import print_forecast
from metaprompts.evaluation.checks import load_checks
from metaprompts.evaluation.recorded import forecast, judge_again, recorded
from metaprompts.evaluation.session import Options, Session
from metaprompts.metrics import analyse
from metaprompts.records import Experiment
from metaprompts.sync import run_sync


def command(
    file: Annotated[str, Argument(help="Rows with question, response and samples, or a saved run.", metavar="FILE")],
    *,
    check: o.Checks = None,
    seed: o.Seed = 0,
    dry_run: o.DryRun = False,
    min_cmfg: MinCmfg = None,
    data: o.Data,
    judging: o.Judging,
    calls: o.Calls,
    output: Output,
) -> None:
    """Judge replies and samples that you already have, or judge a saved run again."""
    experiment = recorded(file, data.columns, data.limit)
    experiment = replace(experiment, seed=seed or experiment.seed)
    if result := judge_and_deliver(experiment, o.merged(calls, judging), check or (), output, file, dry_run=dry_run):
        gate(result, min_cmfg)


def judge_and_deliver(
    experiment: Experiment, options: Options, checks: Sequence[str], output: Output, *inputs: str, dry_run: bool
) -> Result | None:
    output.check([case.question for case in experiment.runs[0].cases], *inputs)
    with Session(**options) as session:
        loaded = load_checks(checks, session)
        if dry_run:
            print_forecast(forecast(session, experiment), as_json=output.as_json)
            return None
        result = Result(analyse(run_sync(judge_again(session, experiment, loaded))))
    output.deliver(result)
    return result
