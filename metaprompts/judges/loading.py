"""From what `--judge` says to a judge."""

from collections.abc import Callable
from typing import Any

from metaprompts.errors import InputError
from metaprompts.judges.local import LocalJudge
from metaprompts.judges.protocol import Judge


def load_judge(spec: str | Judge, connect: Callable[[str], Any]) -> Judge:
    """The judge that `spec` names."""
    if not isinstance(spec, str):
        return spec
    if spec == "local":
        return LocalJudge()
    raise InputError(f"Unknown judge {spec!r}. Use 'local'.")
