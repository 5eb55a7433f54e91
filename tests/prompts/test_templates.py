import pytest
from hypothesis import given
from hypothesis import strategies as st

from metaprompts import InputError
from metaprompts.prompts import Library, add_block, compose, load_prompt
from metaprompts.prompts.template import template_source


def written(folder, text, name="mine.j2"):
    (folder / name).write_bytes(text.encode())
    return folder / name


def test_the_library_holds_each_strategy_and_every_prompt_renders():
    prompts = Library().prompts()
    assert {"m+reflect", "metsens", "metsens+hedge"} <= {prompt.strategy for prompt in prompts}
    assert all(prompt.text.strip() and prompt.description and "{" not in prompt.text for prompt in prompts)


@pytest.mark.parametrize(
    "source",
    [
        "{{ ''.__class__ }}",
        "{{ ''.__class__.__mro__[1].__subclasses__() }}",
        "{{ ''|attr('__class__') }}",
        "{{ '{0.__class__}'.format('') }}",
        "{{ lipsum.__globals__ }}",
        "{% include 'other.j2' %}",
        "{{ 'x' * 10**10 }}",
        "{{ 9 ** (9 ** 9) }}",
        "{% for i in range(10**9) %}x{% endfor %}",
        "{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}",
        "{{ undefined_name }}",
    ],
)
def test_a_template_stays_in_the_sandbox(tmp_path, source):
    with pytest.raises(InputError, match="sandbox"):
        load_prompt(written(tmp_path, source))


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("---\nstrategy: x\n---\nFine.\n{% if %}", "line 5"),
        ("---\n: [\n---\nText", "not YAML"),
        ("---\n- a list\n---\nText", "name: value"),
        ("---\nvariables: 3\n---\nText", "name: value"),
        ("---\nformat: 2\n---\nText", "Upgrade"),
    ],
)
def test_a_broken_template_says_where(tmp_path, source, said):
    with pytest.raises(InputError, match=said):
        load_prompt(written(tmp_path, source))


def test_variables_are_text_and_are_never_rendered(tmp_path):
    assert load_prompt(written(tmp_path, "---\nvariables: {x: '{{ 1 + 1 }}'}\n---\n{{ x }}\n")).text == "{{ 1 + 1 }}"


def test_a_text_file_is_taken_byte_for_byte(tmp_path):
    text = "---\na: b\n---\n\tKeep {x} and {{ y }}\r\n  {% z %} \n\n"
    assert load_prompt(written(tmp_path, text, "mine.txt")).text == text


@given(st.lists(st.sampled_from([*"{}%#-\n\r\t a'\"\\é", "{{", "{%", "---\n", "{% raw %}"])).map("".join))
def test_any_text_survives_being_saved_as_a_template(tmp_path_factory, text):
    assert load_prompt(written(tmp_path_factory.mktemp("t"), template_source(text, strategy="x"))).text == text


def test_a_users_folder_adds_to_the_library_and_wins_over_it(tmp_path, monkeypatch):
    (
        written(tmp_path, "Mine.", "metsens.txt"),
        written(tmp_path, "Ours.", "House.j2"),
        written(tmp_path, "", "README.md"),
    )
    library = Library([tmp_path])
    assert (library.load("metsens").text, library.load("house").text) == ("Mine.", "Ours.")
    assert "readme" not in [prompt.name for prompt in library.prompts()]
    monkeypatch.setenv("METAPROMPTS_TEMPLATES", str(tmp_path))
    assert load_prompt("house").text == "Ours."


def test_a_mistyped_name_gets_the_nearest(tmp_path):
    with pytest.raises(InputError, match="Did you mean 'metsens'"):
        load_prompt("metsense")
    written(tmp_path, "Text", "careful.txt")
    with pytest.raises(InputError, match=r"Did you mean.*careful\.txt"):
        load_prompt(str(tmp_path / "carful.txt"))


@pytest.mark.parametrize("text", ["", "~ Be careful.", "Be **very** sure.**", "Hedge. " * 999, "a\0b"])
def test_prose_in_place_of_a_name_says_how_to_pass_text(text):
    with pytest.raises(InputError, match=r"Prompt\(text\)"):
        load_prompt(text)


@given(st.text("ab \n\t{}"), st.text("xy \n").filter(str.strip))
def test_the_block_follows_the_users_text_exactly_once(system, block):
    whole = compose(system, block)
    assert whole.startswith(system)
    assert whole.endswith(block)
    assert compose(system, whole) == compose(whole, block) == whole
    messages = add_block(add_block([{"role": "user", "content": "Hi"}], system), block)
    assert messages[0] == {"role": "system", "content": whole}
    assert add_block(messages, block) == messages
