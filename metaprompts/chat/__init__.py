"""Faithful wording in a chat app: drop-in completions, LiteLLM's hook, measured mode and the control layer."""

from metaprompts.chat.wrapper import acompletion, add_prompt, completion

__all__ = ["acompletion", "add_prompt", "completion"]
