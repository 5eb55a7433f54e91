"""The chat endpoint: one reply as JSON, or chunks as server-sent events."""

import json
import logging
from contextlib import aclosing
from typing import Any

from starlette.requests import Request
from starlette.types import Receive, Scope, Send

from metaprompts.chat.wrapper_streams import BROKEN_ENDINGS
from metaprompts.server.errors import ApiError, from_upstream, json_response
from metaprompts.server.metrics import Metrics, Observation
from metaprompts.server.requests import chat_arguments, read_json
from metaprompts.server.upstreams import Upstreams

_STREAM_HEADERS = [
    (b"content-type", b"text/event-stream; charset=utf-8"),
    (b"cache-control", b"no-cache"),
    (b"x-accel-buffering", b"no"),  # or nginx holds the tokens back
]
_BROKE_OFF = "The upstream broke off before the reply was finished."
_log = logging.getLogger("metaprompts")


class ChatEndpoint:
    """Plain ASGI, so that one scope holds the upstream stream from its opening to its closing, whatever happens."""

    def __init__(self, upstreams: Upstreams, metrics: Metrics, *, plain: bool = False) -> None:
        self._upstreams, self._metrics, self._plain = upstreams, metrics, plain

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        seen = Observation(self._metrics)
        try:
            fields = read_json(await Request(scope, receive).body())
            arguments = chat_arguments(fields)
            model = self._upstreams.find(fields.get("model"))
            seen.model = model.name
            reply = await self._upstreams.complete(model, arguments, plain=self._plain)
            if arguments.get("stream"):
                async with aclosing(reply):
                    return await self._stream(reply, send, seen)
            response = json_response(_whole(reply, seen))
            seen.status = 200
        except Exception as error:
            response = self._failed(error, seen).response()
        finally:
            seen.end()
        return await response(scope, receive, send)

    async def _stream(self, chunks: Any, send: Send, seen: Observation) -> None:
        async def event(data: str, *, last: bool = False) -> None:
            await send({"type": "http.response.body", "body": f"data: {data}\n\n".encode(), "more_body": not last})

        # The headers wait for the first chunk, so that an early failure still gets its own status.
        chunk = await anext(chunks, None)
        if chunk is None:
            raise ApiError(502, _BROKE_OFF)
        seen.first_chunk()
        await send({"type": "http.response.start", "status": 200, "headers": _STREAM_HEADERS})
        finished: dict[int, bool] = {}
        try:
            while chunk is not None:
                payload = chunk.model_dump(exclude_none=True, warnings=False)
                for choice in payload["choices"]:
                    ending = choice.setdefault("finish_reason", None)
                    finished[choice["index"]] = finished.get(choice["index"]) or bool(ending)
                seen.sent(payload)
                await event(json.dumps(payload, separators=(",", ":")))
                chunk = await anext(chunks, None)
            if not finished or not all(finished.values()):
                raise ApiError(502, _BROKE_OFF)
        except Exception as error:
            # An error event and no [DONE]: OpenAI's clients raise on it, and no client sees a normal ending.
            await event(json.dumps(self._failed(error, seen).body), last=True)
        else:
            seen.status = 200
            await event("[DONE]", last=True)

    def _failed(self, error: Exception, seen: Observation) -> ApiError:
        told = from_upstream(error, self._upstreams.secrets)
        seen.status = told.status
        if told is not error or told.status >= 500:
            _log.warning("%s failed with %d: %.200r", seen.model, told.status, str(told))
        return told


def _whole(reply: Any, seen: Observation) -> dict[str, Any]:
    payload: dict[str, Any] = reply.model_dump(exclude_none=True, warnings=False)
    for choice in payload["choices"]:
        choice["message"].setdefault("content", None)
        if choice.get("provider_specific_fields", {}).get("native_finish_reason") in BROKEN_ENDINGS:
            raise ApiError(502, _BROKE_OFF)
    seen.sent(payload)
    return payload
