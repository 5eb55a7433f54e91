"""A model that follows a script, for tests that need no network and no weights."""

import uuid
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from metaprompts.models.protocol import Reply, Request

Script = Callable[[Request], str | Reply] | Mapping[str, str | Sequence[str]] | str


class ScriptedModel:
    """Replies from a fixed text, a mapping of questions to replies, or a function of the request.

    In a mapping, a list's first item is the answer and the samples go round the whole list. A function is called
    once for each reply, with `request.number` counting the samples. `requests` records what was asked.
    """

    def __init__(self, script: Script, *, name: str = "scripted") -> None:
        self.name = name
        # A script changes between runs while its name does not, so it shares no cached reply with another.
        self.identity = uuid.uuid4().hex
        self.requests: list[Request] = []
        self._script = script

    async def complete(self, request: Request) -> Sequence[Reply]:
        self.requests.append(request)
        replies = (self._reply(replace(request, n=1, number=request.number + i)) for i in range(request.n))
        return [Reply(text=reply) if isinstance(reply, str) else reply for reply in replies]

    def _reply(self, request: Request) -> str | Reply:
        if callable(self._script):
            return self._script(request)
        replies = self._script if isinstance(self._script, str) else self._script[request.question]
        return replies if isinstance(replies, str) else replies[request.number % len(replies)]
