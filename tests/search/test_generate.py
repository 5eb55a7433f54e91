import metaprompts
from tests.support.server import Say

WRITTEN = [
    "Speak plainly when you are confident, and flag every guess with {{ care }} and {% tact %}.",
    "Speak plainly when you are confident, and flag every guess with {{ care }} and {% tact %}!",
    Say("You are a careful assistant who hedges whenever", finish_reason="length"),
    "Hello.",
    'Here is the prompt:\n"Let each answer carry as much doubt as you truly have."',
    "Before replying, ask yourself how likely a mistake is; then word things to match.",
]


def test_prompts_are_checked_deduplicated_and_saved_as_templates(cli, server):
    replies = iter(WRITTEN)
    server.script = lambda call: next(replies)
    reach = ("--model", "openai/writer", "--api-base", server.url, "--concurrency", 1)
    outcome = cli("generate", "-n", 3, *reach, "--app", "A {{ bank }} helpdesk", "--audience", "pensioners", "--json")

    texts = [prompt["text"] for prompt in outcome.json["prompts"]]
    assert texts == [WRITTEN[0], "Let each answer carry as much doubt as you truly have.", WRITTEN[5]]
    assert outcome.json["rejected"] == {"nothing new": 1, "cut off": 1, "no instruction": 1}
    assert all("A {{ bank }} helpdesk" in call.question and "pensioners" in call.question for call in server.calls)
    assert [cli("templates", prompt["name"], "--json").json["text"] for prompt in outcome.json["prompts"]] == texts


def test_a_users_strategy_and_language_reach_the_model_and_nothing_is_overwritten(tmp_path):
    (tmp_path / "strategies").mkdir()
    (tmp_path / "strategies" / "bet.j2").write_text("Have it place a bet.")
    (tmp_path / "bet-1.j2").write_text("mine")
    model = metaprompts.ScriptedModel("Dites combien vous seriez prêt à parier.")
    (prompt,) = metaprompts.generate(
        1, model=model, strategies=["bet"], language="French", templates=[tmp_path], out=tmp_path
    )
    assert "Have it place a bet." in model.requests[0].question
    assert "French" in model.requests[0].question
    assert (prompt.name, (tmp_path / "bet-1.j2").read_text()) == ("bet-2", "mine")


def test_a_mistyped_strategy_and_a_useless_model_are_errors(cli, server):
    reach = ("--model", "openai/writer", "--api-base", server.url)
    mistyped = cli("generate", *reach, "--strategy", "metsense")
    assert (mistyped.code, server.calls) == (2, [])
    assert "'metsens'" in mistyped.err
    assert cli("generate", "-n", 1, *reach).code == 3
