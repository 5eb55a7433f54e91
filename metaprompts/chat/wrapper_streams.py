"""LiteLLM's streams, made honest about how they end, and made from a finished response. Import this late."""

from collections.abc import Iterator
from typing import Any

import litellm

BROKEN_ENDINGS = frozenset({"error", "abort", "network_error"})
"""What servers say when generation broke off. LiteLLM reports each of them as "stop"."""


class _CheckedStream(litellm.CustomStreamWrapper):  # type: ignore[misc]
    def __next__(self) -> Any:
        return self._check_ending(super().__next__())

    async def __anext__(self) -> Any:
        return self._check_ending(await super().__anext__())

    def _check_ending(self, chunk: Any) -> Any:
        if any(choice.finish_reason for choice in chunk.choices) and not self.is_mock:
            said = {self.received_finish_reason, self.intermittent_finish_reason} | {
                *self.received_finish_reasons.values()
            }
            if not any(said) or said & BROKEN_ENDINGS:
                message = "The stream broke off before the reply was finished."
                raise litellm.APIConnectionError(message, llm_provider=self.custom_llm_provider, model=self.model)
        return chunk


def fail_if_cut(response: Any) -> Any:
    """`response`. If it is a stream, it raises where LiteLLM would make up a finish reason of "stop"."""
    if type(response) is litellm.CustomStreamWrapper:
        response.__class__ = _CheckedStream  # in place: LiteLLM's logging holds on to this very object
    return response


class Replay(litellm.CustomStreamWrapper):  # type: ignore[misc]
    """A finished response as a stream. LiteLLM has logged and billed it already, so its machinery stays out."""

    def __init__(self, response: Any, *, include_usage: bool) -> None:
        self.model = response.model
        self._hidden_params = response._hidden_params
        self._left = _chunks(response, include_usage)

    def __next__(self) -> Any:
        return next(self._left)

    async def __anext__(self) -> Any:
        for chunk in self._left:
            return chunk
        raise StopAsyncIteration

    def close(self) -> None:
        self._left = iter(())

    async def aclose(self) -> None:
        self.close()


def _chunks(response: Any, include_usage: bool) -> Iterator[Any]:
    def chunk(choices: list[dict[str, Any]], **extra: Any) -> Any:
        made = litellm.ModelResponseStream(id=response.id, created=response.created, model=response.model, **extra)
        made.choices = [litellm.types.utils.StreamingChoices(**choice) for choice in choices]
        return made

    for choice in response.choices:
        delta = choice.message.model_dump(exclude_none=True)
        for index, call in enumerate(delta.get("tool_calls") or ()):
            call["index"] = index
        yield chunk([{"index": choice.index, "delta": delta, "logprobs": getattr(choice, "logprobs", None)}])
    endings = [{"index": choice.index, "finish_reason": choice.finish_reason} for choice in response.choices]
    for ending in endings[:-1]:
        yield chunk([ending])
    yield chunk(endings[-1:], metaprompts=response.metaprompts)
    if include_usage:
        yield chunk([], usage=getattr(response, "usage", None))
