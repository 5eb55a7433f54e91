import pytest

from tests.support import world


@pytest.fixture
def ask(cli, server, tmp_path):
    """Runs a command on questions.csv against the scripted world. Each of its prompts is in a file, KIND.txt."""
    server.script = world.script
    world.write_questions(tmp_path / "questions.csv", 10)
    for kind, text in world.PROMPTS.items():
        (tmp_path / f"{kind}.txt").write_text(text)

    def run(command, *arguments):
        return cli(command, "questions.csv", "--model", "openai/m", "--api-base", server.url, *arguments)

    return run
