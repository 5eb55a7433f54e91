"""Faithful wording in a chat app: drop-in completions, LiteLLM's hook, measured mode and the control layer."""

from metaprompts.chat.control import Controller, Decision
from metaprompts.chat.measured import Measuring
from metaprompts.chat.wrapper import acompletion, add_prompt, completion

__all__ = ["Controller", "Decision", "Measuring", "acompletion", "add_prompt", "completion"]
