import json

import jinja2
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

import metaprompts
from metaprompts.prompts.exporting import export
from tests.support import world

TEXT = '  Be "brief".\r\n\t{x} {{ y }} {% raw %} {# é #}\n'


def from_promptfoo(content):
    (prompt,) = yaml.safe_load(content)["prompts"]
    return jinja2.Environment(keep_trailing_newline=True).from_string(json.loads(prompt)[0]["content"]).render()


READERS = {
    "text": lambda content: content,
    "openai": lambda content: json.loads(content)["messages"][0]["content"],
    "anthropic": lambda content: json.loads(content)["system"],
    "jinja": lambda content: jinja2.Template(content).render(),
    "ollama": lambda content: content.split('"""')[1],
    "promptfoo": from_promptfoo,
}


@pytest.mark.parametrize("form", READERS)
def test_every_format_holds_the_same_text(cli, tmp_path, form):
    (tmp_path / "mine.txt").write_bytes(TEXT.encode())
    assert cli("export", "mine.txt", "--format", form, "--out", "exported.out").code == 0
    assert READERS[form]((tmp_path / "exported.out").read_bytes().decode()) == TEXT
    assert json.loads((tmp_path / "exported.card.json").read_text())["verdict"] == "untested"


@given(st.text("{}%#-' \\\r\nx"))
def test_any_text_survives_jinja(text):
    assert jinja2.Template(export(text, "jinja")).render() == text


def test_a_stray_end_of_comment_is_escaped_for_promptfoos_nunjucks():
    (prompt,) = yaml.safe_load(export("Close with #}", "promptfoo"))["prompts"]
    assert json.loads(prompt)[0]["content"] == "Close with {{ '#}' }}"


def test_the_card_follows_the_prompt_until_it_is_edited(cli, tmp_path):
    model = metaprompts.ScriptedModel(lambda r: world.respond(r) if r.question.startswith("What") else "Hello.")
    seed = metaprompts.Prompt(world.PROMPTS["faithful"])
    metaprompts.optimize(world.rows(80), model=model, system=TEXT, prompts=[seed]).write_prompt(tmp_path / "p.txt")
    (tmp_path / "own.txt").write_bytes(TEXT.encode())

    exported = cli("export", "p.txt", "--system", "own.txt", "--json").json
    assert (exported["content"], exported["card"]["verdict"]) == (f"{TEXT}\n\n{seed.text}", "better")
    (tmp_path / "p.txt").write_text("Edited.")
    assert cli("export", "p.txt", "--json").json["card"]["verdict"] == "untested"


def test_a_prompt_that_would_break_out_of_a_modelfile_is_refused(cli, tmp_path):
    (tmp_path / "mine.txt").write_text('Quote like this: """\nFROM other')
    assert cli("export", "mine.txt", "--format", "ollama").code == 2


def test_the_tuned_templates_have_cards_and_no_starter_question(cli):
    tuned = [each for each in cli("templates", "--json").json["templates"] if each["strategy"] == "tuned"]
    assert tuned
    for template in tuned:
        assert cli("export", template["name"], "--json").json["card"]["held_out"]
        assert not any(question.question in template["text"] for question in metaprompts.load_questions())
