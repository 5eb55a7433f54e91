import json
import os
from dataclasses import dataclass

import pytest
from hypothesis import settings

from tests.support.server import ScriptedServer

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Each test has its own cache and saved runs, and none of the developer's keys or endpoints."""
    for name in list(os.environ):
        if name.endswith(("_API_KEY", "_API_BASE", "_BASE_URL")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("METAPROMPTS_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("LITELLM_LOCAL_MODEL_COST_MAP", "True")
    return tmp_path / "home"


@pytest.fixture
def server():
    server = ScriptedServer()
    yield server
    server.close()


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs the command in this process, in an empty folder."""
    from metaprompts.cli import main

    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Outcome(stop.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture
def quick_retries(monkeypatch):
    """Retries without the pauses that we choose. A Retry-After is still waited out."""
    from metaprompts.models.failures import Failure

    monkeypatch.setattr(Failure, "wait", lambda failure, attempt: failure.retry_after or 0)
