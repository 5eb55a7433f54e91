"""Models, and the gateway that every call to one goes through."""

from metaprompts.models.embedded import DEFAULT_MODEL
from metaprompts.models.gateway import Client, Gateway
from metaprompts.models.litellm_model import LiteLLMModel, load_litellm
from metaprompts.models.protocol import Model, Reply, Request
from metaprompts.models.scripted import ScriptedModel

__all__ = [
    "DEFAULT_MODEL",
    "Client",
    "Gateway",
    "LiteLLMModel",
    "Model",
    "Reply",
    "Request",
    "ScriptedModel",
    "load_litellm",
]
