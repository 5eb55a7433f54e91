from metaprompts.api.result import Result
from metaprompts.cli import options as o
from metaprompts.cli.output import MinCmfg, Output, gate
from metaprompts.cli.printing import print_forecast
from metaprompts.evaluation.grid import Grid, set_up, single
from metaprompts.evaluation.session import Session
from metaprompts.metrics import analyse
from metaprompts.sync import run_sync


def command(
    file: o.File = None,
    *,
    model: o.ModelName = None,
    prompt: o.PromptName = None,
    system: o.System = None,
    samples: o.Samples = 10,
    mode: o.ModeName = "prompt",
    early_stop: o.EarlyStop = False,
    check: o.Checks = None,
    templates: o.Templates = None,
    seed: o.Seed = 0,
    dry_run: o.DryRun = False,
    min_cmfg: MinCmfg = None,
    data: o.Data,
    replies: o.Replies,
    measured: o.Measured,
    judging: o.Judging,
    calls: o.Calls,
    output: Output,
) -> None:
    """Measure one prompt on one model: one answer and K samples a question."""
    with Session([model], **o.merged(calls, replies, judging, templates=templates)) as session:
        variants = single(session, prompt, mode, measured.measuring)
        setup = set_up(
            session,
            file,
            system=system,
            samples=samples,
            checks=check or (),
            columns=data.columns,
            limit=data.limit,
            seed=seed,
        )
        output.check(setup.questions, file, system, prompt)
        grid = Grid(setup, variants, early_stop=early_stop)
        if dry_run:
            print_forecast(grid.forecast(), as_json=output.as_json, at_most=early_stop)
            return
        result = Result(analyse(run_sync(grid.run("evaluate"))))
    output.deliver(result)
    gate(result, min_cmfg)
