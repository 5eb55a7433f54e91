"""Lets a command take a dataclass of options as one parameter, so that shared options are declared once."""

import inspect
from collections.abc import Callable
from dataclasses import is_dataclass
from functools import wraps
from typing import Any


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """`command`, with each dataclass parameter spread into its fields for typer."""
    own = inspect.signature(command).parameters.values()
    groups: dict[str, Any] = {p.name: p.annotation for p in own if is_dataclass(p.annotation)}
    members = {name: inspect.signature(group).parameters for name, group in groups.items()}
    flat = [p for p in own if p.name not in groups] + [p for fields in members.values() for p in fields.values()]

    @wraps(command)
    def spread(**given: Any) -> None:
        built = {name: group(**{field: given.pop(field) for field in members[name]}) for name, group in groups.items()}
        command(**given, **built)

    spread.__signature__ = inspect.Signature([p.replace(kind=p.KEYWORD_ONLY) for p in flat])  # type: ignore[attr-defined]
    spread.__annotations__ = {p.name: p.annotation for p in flat}
    return spread
