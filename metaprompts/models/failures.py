"""What a failed call means: retry, give up on it, change it, or stop the run."""

import os
import random
import re
import time
from collections.abc import Iterable
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Literal

Kind = Literal["key", "missing", "quota", "rate", "unreachable", "transient", "refused"]

LONGEST_WAIT = 300.0
"""Seconds. A provider that asks for more has closed the door for now, and the run stops."""

_QUOTA = re.compile(r"insufficient_quota|exceeded your current quota|credit balance|billing|out of credits", re.I)
_NO_KEY = re.compile(r"missing credentials|api[_ ]key (?:client option )?must be set|missing \w* ?api key", re.I)
_UNREACHABLE = re.compile(r"connection error|cannot connect|connection refused|name or service not known", re.I)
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
        if self.kind == "unreachable" and not reached_before:
            return 3  # most likely a wrong address: say so quickly
        return {"rate": 12, "transient": 8, "unreachable": 8}.get(self.kind, 1)

    def wait(self, attempt: int) -> float:
        """Seconds before the next try. The jitter keeps callers that failed together from returning together."""
        if self.retry_after is not None:
            return self.retry_after + random.uniform(0, 0.1)
        longest = 30.0 if self.kind == "rate" else 2.0
        return float(min(0.1 * 2**attempt, longest)) * random.uniform(0.5, 1)


def classify(error: BaseException, secrets: Iterable[str] = ()) -> Failure:
    """LiteLLM's exception classes share no useful base, so this goes by status code."""
    status = getattr(error, "status_code", None)
    text = str(error) or type(error).__name__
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
    elif isinstance(error, ConnectionError) or (status in (None, 500) and _UNREACHABLE.search(text)):
        kind = "unreachable"
    elif isinstance(error, TimeoutError) or (isinstance(status, int) and (status in (408, 409) or status >= 500)):
        kind = "transient"
    else:
        kind = "refused"
    return Failure(kind=kind, message=redact(text, secrets).split("\nTraceback")[0].strip()[:400], retry_after=wait)


def _spent(error: BaseException) -> bool:
    # LiteLLM keeps only the provider's message; the error code is on the exception it was made from.
    text = f"{error} {error.__context__}"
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


def redact(text: str, secrets: Iterable[str] = ()) -> str:
    """`text` without keys. Servers quote the key that they reject, and errors end up in saved runs."""
    from_environment = (value for name, value in os.environ.items() if len(value) >= 8 and is_secret(name))
    for secret in (*secrets, *from_environment):
        text = text.replace(secret, "[redacted]")
    return _KEY_SHAPED.sub("[redacted]", text)
