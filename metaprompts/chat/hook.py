"""A hook for LiteLLM's proxy that adds the block to every chat request.

In the proxy's config file, with the prompt's name or file in METAPROMPTS_PROMPT:

    litellm_settings:
      callbacks: [metaprompts.chat.hook.prompt_hook]
"""

import os
from collections.abc import Collection
from typing import Any

from litellm.integrations.custom_logger import CustomLogger

from metaprompts.chat.wrapper import choose_prompt
from metaprompts.prompts import PromptSpec, add_block

__all__ = ["PromptHook"]

# Anthropic's Messages API and OpenAI's Responses API keep the system text in a field of its own.
_SYSTEM_FIELDS = {"anthropic_messages": "system", "responses": "instructions", "aresponses": "instructions"}


class PromptHook(CustomLogger):  # type: ignore[misc]
    """Adds `prompt` to requests for the model names in `models`, or for all of them."""

    def __init__(self, prompt: PromptSpec = None, *, models: Collection[str] = ()) -> None:
        super().__init__()
        self._block = choose_prompt(prompt, "prompt").text
        self._models = {models} if isinstance(models, str) else set(models)

    async def async_pre_call_hook(
        self, user_api_key_dict: Any, cache: Any, data: dict[str, Any], call_type: str
    ) -> dict[str, Any]:
        """Runs once a request, before routing, so retries and fallbacks all carry the same messages."""
        if not self._block or (self._models and data.get("model") not in self._models):
            return data
        if call_type in ("completion", "acompletion") and isinstance(data.get("messages"), list):
            data["messages"] = add_block(data["messages"], self._block)
        elif field := _SYSTEM_FIELDS.get(call_type):
            data[field] = add_block([{"role": "system", "content": data.get(field)}], self._block)[0]["content"]
        return data


def __getattr__(name: str) -> PromptHook:
    # Made when the proxy asks for it, so that importing this module reads no file and no variable.
    if name != "prompt_hook":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    models = [model.strip() for model in os.environ.get("METAPROMPTS_HOOK_MODELS", "").split(",") if model.strip()]
    return PromptHook(os.environ.get("METAPROMPTS_PROMPT") or None, models=models)
