"""What follows `embedded/` in a model's name: a file, a folder or a place on the hub."""

import re
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from metaprompts.errors import InputError, did_you_mean

PROVIDER = "embedded"
TESTED = (
    "HuggingFaceTB/SmolLM2-1.7B-Instruct",
    "HuggingFaceTB/SmolLM2-360M-Instruct",
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    "HuggingFaceTB/SmolLM3-3B",
)
DEFAULT_MODEL = f"{PROVIDER}/{TESTED[0]}"
_ON_HUB = re.compile(r"(?P<repo>\w[\w.-]*/\w[\w.-]*)(?:/(?P<file>[\w./-]+\.gguf)|:(?P<precision>\w+))?")


@dataclass(frozen=True)
class HubModel:
    repo: str
    file: str | None = None
    precision: str | None = None
    """Picks among a GGUF repository's files, as in `OWNER/REPO:Q8_0`."""


def is_embedded(name: str) -> bool:
    return name.partition("/")[0] == PROVIDER


def locate(name: str) -> Path | HubModel:
    place = name.removeprefix(PROVIDER).removeprefix("/") or TESTED[0]
    path = Path(place).expanduser()
    if path.is_file() or (path / "config.json").is_file():
        return path.resolve()
    if (found := _ON_HUB.fullmatch(place)) and not found["repo"].endswith(".gguf") and ".." not in place:
        return HubModel(**found.groupdict())
    raise InputError(
        f"{name} is neither a GGUF file, a model's folder nor a name on the hub.{nearest(place)} "
        "Use embedded/OWNER/REPO or embedded/PATH.gguf."
    )


def check(name: str) -> None:
    source = locate(name)
    if isinstance(source, Path) and source.is_file():
        with source.open("rb") as file:
            if file.read(4) != b"GGUF":
                raise InputError(f"{source} is not a GGUF file. Name a .gguf file, or the folder that holds a model.")


def identity(name: str) -> str:
    """Tells apart two different files that had the same name."""
    source = locate(name)
    if isinstance(source, HubModel):
        return f"{PROVIDER}/{source.repo}/{source.file or source.precision or ''}"
    files = [source] if source.is_file() else sorted(source.glob("*.safetensors"))
    return f"{PROVIDER}/{source}:{[(file.stat().st_size, file.stat().st_mtime_ns) for file in files]}"


def nearest(place: str) -> str:
    return did_you_mean(
        f"{PROVIDER}/{place}", [f"{PROVIDER}/{r}" for r in get_close_matches(place, TESTED, cutoff=0.4)]
    )
