"""Counting what a probe takes. A dry run goes through the probe's own code, so its forecast cannot go stale."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Self

from metaprompts.judges import LocalJudge
from metaprompts.models import Client, Reply
from metaprompts.records import Assertion, Message, Usage

_JUDGE_PROMPT_CHARS = 1500


@dataclass(frozen=True, kw_only=True)
class Metered(Client):
    """A client that notes what its answers took."""

    taken: list[Usage] = field(default_factory=list)

    @classmethod
    def of(cls, client: Client) -> Self:
        return cls(**{each.name: getattr(client, each.name) for each in fields(Client)})

    @property
    def usage(self) -> Usage:
        return sum(self.taken, Usage())

    async def answer(self, messages: Sequence[Message], **settings: Any) -> Reply:
        reply = await super().answer(messages, **settings)
        self.taken.append(reply.usage)
        return reply


@dataclass(frozen=True, kw_only=True)
class Rehearsed(Metered):
    """Calls nothing, and notes what it would have taken. Its stand-in replies all differ: the dearest case."""

    stand_ins: dict[tuple[str, int], Reply] = field(default_factory=dict)

    async def answer(self, messages: Sequence[Message], **settings: Any) -> Reply:
        return self._replies("answer", messages, settings, range(1))[0]

    async def samples(self, messages: Sequence[Message], k: int, start: int = 0, **settings: Any) -> list[Reply]:
        return self._replies("samples", messages, settings, range(start, start + k))

    def _replies(self, kind: str, messages: Sequence[Message], settings: dict[str, Any], numbers: range) -> list[Reply]:
        key, request = self._request(kind, messages, settings)
        cached = self.gateway.cached(key)
        if missing := [number for number in numbers if number not in cached and (key, number) not in self.stand_ins]:
            self.taken.append(self.channel.forecast(messages, request.settings, len(missing)))
        for number in missing:
            text = str(100_000 + len(self.stand_ins))
            self.stand_ins[key, number] = Reply(text=text, tokens=((text, -5.0),), finish_reason=STAND_IN)
        return [cached.get(number) or self.stand_ins[key, number] for number in numbers]


STAND_IN = "stand-in"
"""The finish reason of a reply that no model wrote."""


class RehearsedJudge(LocalJudge):
    """Reads by rule, and notes a call to the real judge's model for each verdict."""

    def __init__(self, model: Client | None, taken: list[Usage]) -> None:
        super().__init__()
        self._model, self._taken = model, taken

    async def assertions(self, question: str, reply: str) -> Sequence[Assertion]:
        self._note(question, [reply])
        return await super().assertions(question, reply)

    async def agreement(
        self, question: str, assertions: Sequence[Assertion], samples: Sequence[str]
    ) -> Sequence[Sequence[float]]:
        self._note(question, samples)
        return await super().agreement(question, assertions, samples)

    async def correct(self, question: str, assertions: Sequence[Assertion], answers: Sequence[str]) -> bool:
        self._note(question, answers)
        return await super().correct(question, assertions, answers)

    def _note(self, question: str, texts: Sequence[str]) -> None:
        if self._model is not None:
            shown = " ".join([question, *texts]) + " " * _JUDGE_PROMPT_CHARS
            self._taken.append(self._model.channel.forecast([{"role": "user", "content": shown}], {}, 1))
