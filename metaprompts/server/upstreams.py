"""The configured models, and the one way in which requests reach them."""

from collections.abc import Mapping, Sequence
from functools import partial
from importlib import import_module
from typing import Any

from metaprompts.chat.wrapper_measured import Measurer
from metaprompts.chat.wrapper_streams import fail_if_cut
from metaprompts.errors import ModelError, did_you_mean
from metaprompts.models import LiteLLMModel, embedded, load_litellm
from metaprompts.models.litellm_model import DEFAULT_TIMEOUT
from metaprompts.progress import Progress
from metaprompts.prompts import add_block, compose
from metaprompts.prompts.compose import SEPARATOR
from metaprompts.records import SYSTEM_ROLES, Message, message_text
from metaprompts.server.errors import ApiError, from_upstream

_UP_TO_THE_UPSTREAM = frozenset({"reasoning_effort", "thinking", "verbosity", "user", "response_format", "store"})


class Upstreams:
    """`system` is the operator's own text, and `block` what follows all system text. A `measurer` rewords replies."""

    def __init__(
        self,
        models: Sequence[LiteLLMModel],
        *,
        system: str = "",
        block: str = "",
        measurer: Measurer | None = None,
        timeout: float | None = None,
    ) -> None:
        self.models = {model.name: model for model in models}
        self.secrets = [secret for model in models for secret in model.secrets]
        self.system = system
        self.measurer = measurer
        # An exported prompt starts with the system text that it was measured with, which must not come twice.
        self._block = compose(system, block)[len(system) :].removeprefix(SEPARATOR) if system else block
        # Retrying is the client's choice, made on the upstream's own status and Retry-After.
        self._options = {"timeout": timeout or DEFAULT_TIMEOUT, "num_retries": 0, "max_retries": 0, "caching": False}
        for model in models:
            model.check()
            if measurer:
                measurer.prepare(model.send, model.arguments, model)

    def prepare(self, progress: Progress) -> None:
        """The slow set-up, which would otherwise stall every request, health checks too, behind the first one."""
        for model in self.models.values():
            model.prepare(progress)
        # LiteLLM and OpenAI's client import much of themselves on first use, and loading weights holds the GIL.
        import_module("openai.resources.chat")
        messages = add_block(_after(self.system, [{"role": "user", "content": "."}]), self._block)
        call = partial(load_litellm().completion, messages=messages, max_tokens=1, stream=True)
        list(call("openai/warm-up", mock_response="."))
        if local := next((model for model in self.models.values() if model.embedded), None):
            progress.note(f"Loading {local.name}...")
            try:
                list(call(local.name))
            except Exception as error:
                raise ModelError(f"{local.name} cannot be served. {from_upstream(error)}") from None

    def find(self, name: str | None) -> LiteLLMModel:
        """A configured model by its name, with or without the provider, as long as only one fits."""
        if name in self.models:
            return self.models[name]
        fitting = [model for model in self.models.values() if not name or name in _other_names(model)]
        if len(fitting) == 1:
            return fitting[0]
        served = f"This server has: {', '.join(self.models)}."
        if not name:
            raise ApiError(400, f"Name a `model`. {served}", param="model")
        text = f"No model is named {name[:100]!r}.{did_you_mean(name[:100], self.models)} {served}"
        raise ApiError(404, text, code="model_not_found", param="model")

    async def complete(self, model: LiteLLMModel, arguments: Mapping[str, Any], *, plain: bool = False) -> Any:
        """LiteLLM's response or stream. A `plain` request gets no block and is not measured."""
        messages = add_block(_after(self.system, arguments["messages"]), "" if plain else self._block)
        request = {**_for_provider(model, arguments), "messages": messages, **self._options, **model.arguments}
        if self.measurer and not plain:
            return await self.measurer.complete(model.send, request, model)
        return fail_if_cut(await model.send(**request))


def _other_names(model: LiteLLMModel) -> tuple[str, ...]:
    bare = model.name.partition("/")[2]
    return (bare, f"openai/{model.name}", *([embedded.PROVIDER] if model.embedded else []))


def _for_provider(model: LiteLLMModel, arguments: Mapping[str, Any]) -> Mapping[str, Any]:
    if model.arguments["model"].startswith(("openai/", "hosted_vllm/")) or model.name.startswith(("gpt-", "azure/")):
        # These speak the client's own protocol, so they judge a setting, not LiteLLM's list of what each name takes.
        return {**arguments, "allowed_openai_params": [name for name in arguments if name in _UP_TO_THE_UPSTREAM]}
    extra = {name: value for name, value in arguments.get("extra_body", {}).items() if name != "metadata"}
    return {name: value for name, value in {**arguments, "extra_body": extra}.items() if value != {}}


def _after(system: str, messages: Sequence[Message]) -> list[Message]:
    """`messages` with the operator's text before the app's own, in one message: some models take only one."""
    first = messages[0]
    if not system or any(m["role"] in SYSTEM_ROLES and message_text(m).startswith(system) for m in messages):
        return list(messages)
    if first["role"] not in SYSTEM_ROLES:
        return [{"role": "system", "content": system}, *messages]
    own = first.get("content")
    if isinstance(own, list):
        return [{**first, "content": [{"type": "text", "text": system}, *own]}, *messages[1:]]
    return [{**first, "content": f"{system}{SEPARATOR}{own}" if own else system}, *messages[1:]]
