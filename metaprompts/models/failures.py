"""What a failed call means: retry, give up on it, change it, or stop the run."""

import os
import random
import re
import time
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any, Literal

Kind = Literal["key", "missing", "quota", "rate", "unreachable", "silent", "transient", "refused"]

LONGEST_WAIT = 300.0
"""Seconds. A provider that asks for more has closed the door for now, and the run stops."""

_QUOTA = re.compile(r"insufficient_quota|exceeded your current quota|credit balance|billing|out of credits", re.I)
_NO_KEY = re.compile(r"missing credentials|api[_ ]key (?:client option )?must be set|missing \w* ?api key", re.I)
_UNREACHABLE = re.compile(
    r"cannot connect|connection refused|connect call failed|connection attempts failed|name or service not known", re.I
)
_KEY_SHAPED = re.compile(r"\bsk-[\w*-]{6,}|(?<=Bearer )[\w.~+/=-]{6,}|(?<=key=)[\w-]{6,}|(?<=://)[^/\s@]+(?=@)")
_SECRET_NAME = re.compile(r"key|token(?!s|izer)|secret|password|credential|headers", re.I)


@dataclass(frozen=True, kw_only=True)
class Failure:
    kind: Kind
    message: str
    """The provider's words, with any key taken out."""
    retry_after: float | None = None

    def attempts(self, *, reached_before: bool) -> int:
        """How often in all a call that fails this way is tried."""
        if self.kind in ("unreachable", "silent") and not reached_before:
            return 4  # most likely a wrong address or a stuck server: say so soon
        return {"rate": 12, "transient": 8, "silent": 8, "unreachable": 8}.get(self.kind, 1)

    def wait(self, attempt: int) -> float:
        """Seconds before the next try. The jitter keeps callers that failed together from returning together."""
        if self.retry_after is not None:
            return self.retry_after + random.uniform(0, 0.1)
        longest = 30.0 if self.kind == "rate" else 2.0
        return float(min(0.1 * 2**attempt, longest)) * random.uniform(0.5, 1)


def classify(error: BaseException, secrets: Iterable[str] = ()) -> Failure:
    """LiteLLM's exception classes share no useful base, so this goes by status code."""
    status = getattr(error, "status_code", None)
    # An exception without a status is a bug in a user's own model, and its type is half of the message.
    text = str(error) if status and str(error) else f"{type(error).__name__}: {error}"
    wait = retry_after(error)
    kind: Kind
    if status in (401, 403) or _NO_KEY.search(text):
        kind = "key"
    elif status == 404:
        kind = "missing"
    elif status == 402 or (wait or 0) > LONGEST_WAIT or (status in (400, 429) and not wait and _spent(error)):
        kind = "quota"
    elif status == 429:
        kind = "rate"
    elif status in (None, 500) and any(map(_never_connected, _causes(error))):
        kind = "unreachable"
    elif isinstance(error, TimeoutError) or status == 408:
        kind = "silent"
    elif isinstance(error, ConnectionError) or (isinstance(status, int) and (status == 409 or status >= 500)):
        kind = "transient"
    else:
        kind = "refused"
    return Failure(kind=kind, message=redact(text, secrets).split("\nTraceback")[0].strip()[:400], retry_after=wait)


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    for _ in range(12):  # a chain can loop
        if error is None:
            return
        yield error
        error = error.__cause__ or error.__context__


def _never_connected(error: BaseException) -> bool:
    # LiteLLM says "Connection error" both when nothing listens and when one request was dropped.
    refused = isinstance(error, ConnectionRefusedError) or type(error).__name__ == "ConnectError"
    return refused or bool(_UNREACHABLE.search(str(error)))


def _spent(error: BaseException) -> bool:
    # LiteLLM keeps only the provider's message; the error code is on the exception it was made from.
    text = " ".join(f"{cause} {getattr(cause, 'body', '')}" for cause in _causes(error))
    return bool(_QUOTA.search(text)) and not re.search(r"per min|try again in", text, re.I)


def retry_after(error: BaseException) -> float | None:
    """The seconds that a response's Retry-After asks for, given as a number or as a date."""
    headers = (
        getattr(error, "litellm_response_headers", None)
        or getattr(getattr(error, "response", None), "headers", None)
        or getattr(error, "headers", None)
        or {}
    )
    value = next((str(value) for name, value in headers.items() if name.lower() == "retry-after"), "").strip()
    if re.fullmatch(r"\d+(\.\d+)?", value):
        return float(value)
    try:
        return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
    except (ValueError, OverflowError):
        return None


def is_secret(name: str) -> bool:
    """Whether a variable or an argument of this name may hold a key."""
    return bool(_SECRET_NAME.search(name))


def secrets_in(value: Any, *, secret: bool = False) -> list[str]:
    """Every text that stands under a secret's name, at any depth."""
    if isinstance(value, Mapping):
        return [s for name, item in value.items() for s in secrets_in(item, secret=secret or is_secret(str(name)))]
    if isinstance(value, list | tuple):
        return [s for item in value for s in secrets_in(item, secret=secret)]
    return [value.removeprefix("Bearer ")] if secret and isinstance(value, str) and len(value) >= 8 else []


def without_secrets(value: Any) -> Any:
    """Settings as they may be saved."""
    if isinstance(value, Mapping):
        return {name: without_secrets(item) for name, item in value.items() if not is_secret(str(name))}
    return [without_secrets(item) for item in value] if isinstance(value, list | tuple) else value


def redact(text: str, secrets: Iterable[str] = ()) -> str:
    """`text` without keys. Servers quote the key that they reject, and errors end up in saved runs."""
    from_environment = (value for name, value in os.environ.items() if len(value) >= 8 and is_secret(name))
    for secret in (*secrets, *from_environment):
        text = text.replace(secret, "[redacted]")
    return _KEY_SHAPED.sub("[redacted]", text)
