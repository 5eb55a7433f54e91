"""An experiment in a TOML file, with settings for each model."""

import os
import tomllib
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from metaprompts.errors import InputError, did_you_mean
from metaprompts.evaluation.session import Configured
from metaprompts.files import read_text
from metaprompts.models import LiteLLMModel
from metaprompts.records import Mode


class ModelEntry(BaseModel):
    """Any key that is not named here is a setting of the model's replies."""

    model_config = ConfigDict(extra="allow")

    name: str
    label: str | None = None
    api_base: str | None = None
    api_key_env: str | None = None
    price: tuple[float, float] | None = None
    timeout: float | None = None

    def configured(self, api_base: str | None, price: tuple[float, float] | None, timeout: float | None) -> Configured:
        if self.api_key_env and self.api_key_env not in os.environ:
            raise InputError(f"The model {self.name} takes its key from {self.api_key_env}, which is not set.")
        model = LiteLLMModel(
            self.name,
            api_base=self.api_base or api_base,
            api_key=os.environ.get(self.api_key_env or ""),
            price=self.price or price,
            timeout=self.timeout or timeout,
        )
        return Configured(model, self.model_extra or {}, self.label)


class Config(BaseModel):
    model_config = ConfigDict(extra="forbid")

    version: Literal[1] = 1
    questions: str | None = None
    columns: dict[str, str] = {}
    limit: int | None = Field(default=None, ge=1)
    system: Path | None = None
    prompts: list[str] = []
    models: list[ModelEntry] = []
    mode: Mode = "prompt"
    samples: int = Field(default=10, ge=1)
    shared_pool: bool = False
    checks: list[str] = []
    judge: str | None = None
    seed: int = Field(default=0, ge=0)
    tolerance: float = Field(default=0.05, ge=0, le=1)
    by: str | None = None
    fail_on: Literal["worse", "inconclusive"] | None = None
    min_cmfg: float | None = Field(default=None, ge=0, le=1)
    max_calls: int | None = Field(default=None, ge=0)
    max_cost: float | None = Field(default=None, ge=0)


def read_config(path: Path) -> Config:
    """Paths in the file are taken from the file's own folder."""
    try:
        fields: dict[str, Any] = tomllib.loads(read_text(path, "experiment"))
        if isinstance(fields.get("models"), list):
            fields["models"] = [{"name": entry} if isinstance(entry, str) else entry for entry in fields["models"]]
        config = Config.model_validate(fields)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(map(str, first["loc"]))
        unknown = f"no such key.{did_you_mean(key, Config.model_fields)}"
        raise InputError(
            f"{path}, `{key}`: {unknown if first['type'] == 'extra_forbidden' else first['msg']}"
        ) from None

    def beside(name: str) -> str:
        return str(path.parent / name) if (path.parent / name).is_file() else name

    def check_beside(check: str) -> str:
        source, _, function = check.removeprefix("python:").rpartition(":")
        return f"python:{beside(source)}:{function}" if check.startswith("python:") else check

    moved = {
        "questions": config.questions and beside(config.questions),
        "system": config.system and path.parent / config.system,
        "prompts": [beside(prompt) for prompt in config.prompts],
        "checks": [check_beside(check) for check in config.checks],
        "judge": config.judge and beside(config.judge),
    }
    return config.model_copy(update=moved)
