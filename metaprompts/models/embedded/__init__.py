"""A real model in this process, on llama.cpp, that LiteLLM reaches as the provider `embedded`."""

from metaprompts.models.embedded.names import DEFAULT_MODEL, PROVIDER, check, identity, is_embedded
from metaprompts.progress import Progress

__all__ = ["DEFAULT_MODEL", "PROVIDER", "SECONDS", "check", "identity", "is_embedded", "prepare"]

SECONDS = "embedded_seconds"
"""Where a response keeps the time that the engine spent on it, which leaves out the wait for its turn."""


def prepare(name: str, progress: Progress) -> None:
    """Download and convert the model if this is its first use."""
    from metaprompts.models.embedded.weights import gguf_file

    gguf_file(name, progress)
