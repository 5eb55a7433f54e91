from pathlib import Path
from typing import Annotated

from typer import Option

from metaprompts.cli import options as o
from metaprompts.cli.printing import print_forecast, print_json, say
from metaprompts.evaluation.session import Session
from metaprompts.files import check_writable, home
from metaprompts.search.generation import MAX_CHARS, Generation, save_templates
from metaprompts.sync import run_sync


def command(
    *,
    count: Annotated[int, Option("--count", "-n", min=1, max=1000, help="How many prompts to write.")] = 6,
    model: o.ModelName = None,
    strategy: Annotated[
        list[str] | None, Option(help="m+reflect, metsens, metsens+hedge or your own; can be repeated. Default: all.")
    ] = None,
    app: Annotated[str | None, Option(help="What the assistant is for.")] = None,
    audience: Annotated[str | None, Option(help="Who reads its replies.")] = None,
    language: Annotated[str | None, Option(help="The language to write the prompts in.")] = None,
    max_chars: Annotated[int, Option(min=100, help="The longest prompt.")] = MAX_CHARS,
    out: Annotated[
        Path | None, Option("--out", "-o", help="A folder for the templates. Default: your own library.", metavar="DIR")
    ] = None,
    templates: o.Templates = None,
    seed: o.Seed = 0,
    dry_run: o.DryRun = False,
    as_json: o.Json = False,
    replies: o.Replies,
    calls: o.Calls,
) -> None:
    """Have a model write candidate system prompts, and save them as templates."""
    folder = out or home() / "templates"
    check_writable(folder / "template.j2")
    with Session([model], **o.merged(calls, replies, templates=templates)) as session:
        generation = Generation(
            session=session,
            count=count,
            strategies=strategy or (),
            app=app,
            audience=audience,
            language=language,
            max_chars=max_chars,
            seed=seed,
        )
        if dry_run:
            print_forecast(generation.forecast(), as_json=as_json)
            return
        prompts = save_templates(run_sync(generation.run()), folder)
    if as_json:
        listed = [{"name": p.name, "strategy": p.strategy, "text": p.text, "path": str(p.path)} for p in prompts]
        print_json({"prompts": listed, "rejected": dict(generation.rejected)})
        return
    for prompt in prompts:
        say(f"{prompt.name}\n{prompt.text}\n")
    rejected = f" Rejected: {generation.rejections}." if generation.rejected else ""
    say(f"Saved {len(prompts)} of {count} in {folder}.{rejected}")
    say(f"They are untested. `metaprompts optimize{f' --templates {out}' if out else ''}` tries them on your model.")
