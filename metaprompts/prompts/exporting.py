"""A system message in the forms that other tools load. Each gives a model exactly the same text."""

import json
from typing import Literal

import yaml

from metaprompts.errors import InputError
from metaprompts.prompts.template import as_jinja

Format = Literal["text", "openai", "anthropic", "jinja", "ollama", "promptfoo"]
_PROMPTFOO_PROVIDERS = {"openai": "openai:chat", "anthropic": "anthropic:messages", "ollama": "ollama:chat"}


def export(text: str, form: Format, model: str | None = None) -> str:
    """`model` is a LiteLLM name, which a Modelfile and a promptfoo config must mention."""
    match form:
        case "text":
            return text
        case "openai":
            return _json({"messages": [{"role": "system", "content": text}]})
        case "anthropic":
            return _json({"system": text, "messages": []})
        case "jinja":
            return as_jinja(text)
        case "ollama":
            return _modelfile(text, model or "smollm2:1.7b")
        case "promptfoo":
            return _promptfoo(text, model or "openai/gpt-4o-mini")


def _json(value: object) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False) + "\n"


def _modelfile(text: str, model: str) -> str:
    if '"""' in text:
        raise InputError(
            'A Modelfile cannot hold a prompt with """ in it. Export --format openai and send that instead.'
        )
    return f'FROM {model.removeprefix("ollama/").removeprefix("ollama_chat/")}\nSYSTEM """{text}"""\n'


def _promptfoo(text: str, model: str) -> str:
    provider, _, name = model.partition("/") if "/" in model else ("openai", "", model)
    known = _PROMPTFOO_PROVIDERS.get(provider.removesuffix("_chat"))
    # promptfoo renders each message with Nunjucks, which reads the same escapes as Jinja.
    messages = [{"role": "system", "content": as_jinja(text)[:-1]}, {"role": "user", "content": "{{question}}"}]
    config = {
        "description": "A system prompt from metaprompts",
        "prompts": [_json(messages)],
        "providers": [f"{known}:{name}" if known else f"litellm:chat:{model}"],
        "tests": [{"vars": {"question": "Who painted The Night Watch?"}}],
    }
    return yaml.safe_dump(config, sort_keys=False, allow_unicode=True, width=120)
