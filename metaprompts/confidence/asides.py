"""Requests of our own to the model under test, which must not inherit the format of the app's replies."""

from dataclasses import replace

from metaprompts.models import Client

_SHAPE_THE_REPLY = {"response_format", "stop", "tools", "tool_choice", "parallel_tool_calls", "logit_bias"}
_CAPS = {"max_tokens", "max_completion_tokens"}


def aside(client: Client, tokens: int = 0) -> Client:
    """`client` for free text. A cap on the reply is raised to `tokens`; none is added, as a model may think first."""
    settings = {
        name: max(value, tokens) if name in _CAPS and isinstance(value, int) else value
        for name, value in client.settings.items()
        if name not in _SHAPE_THE_REPLY
    }
    return replace(client, settings=settings)
