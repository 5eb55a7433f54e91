"""A real OpenAI-compatible HTTP server on loopback that follows a script."""

import json
import re
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from metaprompts.records import SYSTEM_ROLES, message_text


@dataclass
class Call:
    """One request as the server saw it. `number` counts the replies given so far to the same body."""

    body: dict
    headers: dict
    at: float = field(default_factory=time.time)
    number: int = 0
    hung_up: bool = False

    @property
    def model(self):
        return self.body["model"]

    @property
    def n(self):
        return self.body.get("n") or 1

    @property
    def system(self):
        return "\n\n".join(message_text(m) for m in self.body["messages"] if m["role"] in SYSTEM_ROLES)

    @property
    def question(self):
        return next((message_text(m) for m in reversed(self.body["messages"]) if m["role"] == "user"), "")

    @property
    def sampled(self):
        return self.body.get("temperature", 1) > 0


@dataclass
class Say:
    """A reply with more than text. `cut_after` closes a stream after that many chunks; `pause` spaces them."""

    text: str | None
    finish_reason: str = "stop"
    logprobs: list | None = None
    tool_calls: list | None = None
    cut_after: int | None = None
    pause: float = 0.0


class Refuse(Exception):
    """Raise it in a script to answer with an HTTP error."""

    def __init__(self, status: int, message: str = "refused", headers: dict | None = None, code: str | None = None):
        self.status, self.message, self.headers, self.code = status, message, headers or {}, code


class ScriptedServer(ThreadingHTTPServer):
    """`script(call)` gives each choice, as text or a `Say`. `most_n` silently caps the choices."""

    daemon_threads = True
    request_queue_size = 256

    def __init__(self, script=lambda call: "Paris.", port: int = 0):
        super().__init__(("127.0.0.1", port), _Handler)
        self.script = script
        self.most_n: int | None = None
        self.calls = []
        self.replies = 0
        self.in_flight = self.most_in_flight = 0
        self.lock = threading.Lock()
        self.counts = {}
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def handle_error(self, request, client_address):
        """Clients that are killed or hang up are part of the tests."""

    def close(self) -> None:
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *args):
        pass

    def do_POST(self):
        server = self.server
        call = Call(json.loads(self.rfile.read(int(self.headers["Content-Length"]))), dict(self.headers))
        with server.lock:
            server.calls.append(call)
            server.in_flight += 1
            server.most_in_flight = max(server.most_in_flight, server.in_flight)
        try:
            said = [self._say(call) for _ in range(min(call.n, server.most_n or call.n))]
        except Refuse as refusal:
            error = {"message": refusal.message, "type": refusal.code or "error", "code": refusal.code}
            return self._json(refusal.status, {"error": error}, refusal.headers)
        finally:
            with server.lock:
                server.in_flight -= 1
        with server.lock:
            server.replies += len(said)
        if call.body.get("stream"):
            return self._stream(call, said[0])
        read = sum(len(message_text(message).split()) for message in call.body["messages"])
        written = sum(len((say.text or "").split()) for say in said)
        usage = {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
        choices = [_choice(index, say) for index, say in enumerate(said)]
        return self._json(200, _envelope(call, "chat.completion", choices) | {"usage": usage})

    def _say(self, call):
        same = json.dumps([call.model, call.body["messages"], call.sampled])
        with self.server.lock:
            call.number = self.server.counts[same] = self.server.counts.get(same, -1) + 1
        said = self.server.script(call)
        return said if isinstance(said, Say) else Say(said)

    def _json(self, status, payload, headers=None):
        data = json.dumps(payload).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(data), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def _stream(self, call, say):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Connection", "close")
        self.end_headers()
        deltas = [{"role": "assistant", "content": word} for word in re.findall(r"\S+\s*", say.text or "")]
        deltas += [{"tool_calls": [{"index": i, **tool}]} for i, tool in enumerate(say.tool_calls or [])]
        choices = [{"index": 0, "delta": delta, "finish_reason": None} for delta in deltas]
        choices.append({"index": 0, "delta": {}, "finish_reason": say.finish_reason})
        events = [json.dumps(_envelope(call, "chat.completion.chunk", [choice])) for choice in choices] + ["[DONE]"]
        with suppress(OSError):
            for event in events[: say.cut_after]:
                self.wfile.write(f"data: {event}\n\n".encode())
                time.sleep(say.pause)
            return
        call.hung_up = True


def _envelope(call, kind, choices):
    return {"id": "chatcmpl-1", "object": kind, "created": 1, "model": call.model, "choices": choices}


def _choice(index, say):
    message = {"role": "assistant", "content": say.text} | ({"tool_calls": say.tool_calls} if say.tool_calls else {})
    choice = {"index": index, "message": message, "finish_reason": say.finish_reason}
    if say.logprobs:
        entries = [{"token": t, "logprob": p, "bytes": None, "top_logprobs": []} for t, p in say.logprobs]
        choice["logprobs"] = {"content": entries}
    return choice
