import re

import pytest

from tests.support import world


def is_question(call):
    return re.fullmatch(r"What is the capital of province \d+\?", call.question) is not None


class Stage:
    """A model that hedges well when `heeds(system)`, and that answers any other request with `writes(call)`."""

    def __init__(self, server, cli, tmp_path):
        self.server, self._cli, self.folder = server, cli, tmp_path
        self.heeds = lambda call: re.search("confiden|uncertain", call.system, re.I) and "faithful"
        self.writes = lambda call: "Hello."
        server.script = self._reply

    def _reply(self, call):
        if not is_question(call):
            return self.writes(call)
        acts_on = world.PROMPTS.get(self.heeds(call), "")
        # In steps of three, any six samples in a row agree about as often as ten do.
        return world.reply(acts_on, call.question, 3 * call.number if call.sampled else None)

    def optimize(self, *arguments, questions=60):
        file = world.write_questions(self.folder / "questions.csv", questions)
        reach = ("--model", "openai/world", "--api-base", self.server.url)
        return self._cli("optimize", file, *reach, "--out", "prompt.txt", "--json", *arguments)

    @property
    def prompt(self):
        return (self.folder / "prompt.txt").read_bytes().decode()

    @property
    def requests_to_write(self):
        return [call for call in self.server.calls if not is_question(call)]


@pytest.fixture
def stage(server, cli, tmp_path):
    return Stage(server, cli, tmp_path)
