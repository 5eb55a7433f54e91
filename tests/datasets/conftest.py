import json

import pytest

from metaprompts.datasets import load_questions


@pytest.fixture
def save(tmp_path):
    """Writes text, bytes, or records as JSON Lines, and gives the path."""

    def write(content, name="questions.csv", encoding="utf-8"):
        if isinstance(content, list):
            content, name = "".join(json.dumps(row) + "\n" for row in content), name.replace(".csv", ".jsonl")
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return write


@pytest.fixture
def load(save):
    def read(content, name="questions.csv", encoding="utf-8", **options):
        return load_questions(save(content, name, encoding), **options)

    return read
