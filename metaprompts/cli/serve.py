import logging
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Option

from metaprompts.chat.wrapper import choose_prompt
from metaprompts.chat.wrapper_measured import Measurer
from metaprompts.cli.options import Judging, Measured, ModelNames, ModeName, PromptName, System, Templates
from metaprompts.cli.printing import say
from metaprompts.errors import InputError
from metaprompts.files import read_text
from metaprompts.models import DEFAULT_MODEL, LiteLLMModel, load_litellm
from metaprompts.models.router import RouterFile
from metaprompts.progress import Progress
from metaprompts.prompts import Library
from metaprompts.server.listening import bind, run, url_of


def command(
    *,
    prompt: PromptName = None,
    model: ModelNames = None,
    api_base: Annotated[str | None, Option(help="The models' endpoint.", metavar="URL")] = None,
    router: Annotated[
        Path | None, Option(help="A LiteLLM Router's YAML. Serves its groups, or those in --model.", metavar="FILE")
    ] = None,
    system: System = None,
    mode: ModeName = "prompt",
    host: Annotated[str, Option(help="The address to listen on. Any but loopback needs a key.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="The port to listen on; 0 takes a free one.")] = 8000,
    api_key: Annotated[
        str | None,
        Option(envvar="METAPROMPTS_API_KEY", help="The key that clients must send; not the provider's.", metavar="KEY"),
    ] = None,
    max_body: Annotated[float, Option(min=0.001, max=1000, help="The largest request.", metavar="MB")] = 10,
    timeout: Annotated[float | None, Option(min=0.01, help="Seconds to wait for one call. Default: 120.")] = None,
    playground: Annotated[bool, Option(help="Serve the playground at /.")] = True,
    templates: Templates = None,
    measured: Measured,
    judging: Judging,
) -> None:
    """Serve an OpenAI-compatible API whose replies are worded faithfully, and a playground."""
    key = (api_key or "").strip() or None
    if key and not (key.isascii() and key.isprintable()):
        raise InputError("The key must be printable ASCII, since clients send it in a header. Choose another.")
    chosen = choose_prompt(Library(templates or ()).load(prompt) if prompt else None, mode)
    own = read_text(system, "system prompt") if system else ""
    measurer = Measurer(
        measuring=measured.measuring, judge=judging.judge or "local", judge_api_base=judging.judge_api_base
    )
    with bind(host, port, has_key=key is not None) as listener:
        models = _models(model, api_base, router)
        load_litellm()
        from metaprompts.server.app import create_app
        from metaprompts.server.upstreams import Upstreams

        upstreams = Upstreams(
            models, system=own, block=chosen.text, measurer=measurer if mode == "measured" else None, timeout=timeout
        )
        upstreams.prepare(Progress(shown=True))
        app = create_app(
            upstreams, prompt_name=chosen.name, key=key, max_body=round(max_body * 1e6), with_playground=playground
        )
        _log_to_stderr()
        listener.listen()
        url = url_of(listener)
        say(f"Serving {', '.join(upstreams.models)} in {mode} mode, with the prompt {chosen.name}.", stderr=True)
        say(f"Base URL:   {url}/v1" + (f"\nPlayground: {url}/" if playground else ""), stderr=True)
        with suppress(KeyboardInterrupt):
            run(app, listener)


def _models(names: list[str] | None, api_base: str | None, router: Path | None) -> list[LiteLLMModel]:
    if router and api_base:
        raise InputError("--router holds each deployment's address, so it takes no --api-base.")
    if router:
        file = RouterFile(router)
        return [file.model(name) for name in names or file.groups]
    if api_base and not names:
        raise InputError("--api-base needs --model, to say which of that server's models to serve.")
    return [LiteLLMModel(name, api_base=api_base) for name in names or [DEFAULT_MODEL]]


def _log_to_stderr() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    logging.getLogger("metaprompts").addHandler(handler)
