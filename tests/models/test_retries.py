"""Calls that fail: which are retried, how long they wait, and which stop the run."""

import random
import threading
import time
from email.utils import formatdate

import pytest

from metaprompts import BudgetError, ModelError
from metaprompts.models import Gateway
from tests.support.calls import answer, answers, dead_url, samples
from tests.support.server import Refuse


def refusing(refusal, times=10**6):
    left = iter(range(times))

    def script(call):
        if next(left, None) is not None:
            raise refusal() if callable(refusal) else refusal
        return "Paris."

    return script


@pytest.mark.parametrize("header", [lambda: "1", lambda: formatdate(time.time() + 2, usegmt=True)], ids=["s", "date"])
def test_retry_after_is_waited_out(server, connect, header):
    server.script = refusing(lambda: Refuse(429, headers={"Retry-After": header()}), 1)
    assert answer(connect()).text == "Paris."
    refused, retried = server.calls
    assert retried.at - refused.at >= 0.95


def test_refusals_in_a_row_make_every_call_wait(server, connect):
    server.script = refusing(Refuse(429, headers={"Retry-After": "1"}), 1)
    answers(connect(concurrency=1), 4)
    assert server.calls[1].at - server.calls[0].at >= 0.95


@pytest.mark.parametrize(
    "refusal",
    [
        Refuse(429, headers={"Retry-After": "86400"}),
        Refuse(429, headers={"Retry-After": formatdate(time.time() + 86400, usegmt=True)}),
        Refuse(429, "You exceeded your current quota, please check your plan."),
        Refuse(429, "Not today", code="insufficient_quota"),
        Refuse(400, "Your credit balance is too low."),
        Refuse(402, "Payment required"),
    ],
    ids=["a day", "a date tomorrow", "quota", "quota code", "credit", "402"],
)
def test_a_spent_quota_stops_at_once_and_resumes(server, connect, refusal):
    answers(connect(), 2)
    server.script = refusing(refusal, 1)
    with pytest.raises(BudgetError, match="run the same command again"):
        answers(connect(), 3)
    assert len(server.calls) == 3
    assert [reply.text for reply in answers(connect(), 3)] == ["Paris."] * 3
    assert len(server.calls) == 4


def test_calls_in_flight_land_before_a_quota_stops_the_run(server, connect):
    arrived = threading.Barrier(4, timeout=20)

    def script(call):
        arrived.wait()
        if call.question == "Question 0?":
            raise Refuse(402)
        time.sleep(0.3)
        return "Paris."

    server.script = script
    with pytest.raises(BudgetError):
        answers(connect(), 4)
    server.script = lambda call: "Paris."
    answers(connect(), 4)
    assert len(server.calls) == 5


@pytest.mark.parametrize(("status", "advice"), [(401, "key"), (403, "key"), (404, "not found")])
def test_a_rejected_key_or_name_stops_without_a_retry(server, connect, status, advice):
    server.script = refusing(Refuse(status))
    with pytest.raises(ModelError, match=f"openai/m .*{advice}"):
        samples(connect(), 10)
    assert len(server.calls) == 1


def test_a_wrong_address_says_so(quick_retries):
    with dead_url() as url, pytest.raises(ModelError, match="Check --api-base"):
        answer(Gateway().client("openai/m", api_base=url))


def test_a_failed_call_is_a_record_and_is_not_cached(server, connect, quick_retries):
    server.script = refusing(Refuse(500, "Out of order"), 8)
    assert "Out of order" in answer(connect()).error
    assert len(server.calls) == 8  # ours alone: LiteLLM's retries would multiply them
    assert answer(connect()).text == "Paris."


def test_a_dropped_connection_fails_one_call_and_not_the_run(server, connect, quick_retries):
    def script(call):
        if call.question == "Question 0?":
            raise ConnectionResetError
        return "Paris."

    server.script = script
    assert [bool(reply.error) for reply in answers(connect(), 2)] == [True, False]


def test_a_bad_request_is_not_retried(server, connect):
    server.script = refusing(Refuse(400, "The context is too long"))
    assert "too long" in answer(connect()).error
    assert len(server.calls) == 1


def test_a_model_that_never_answers_stops_the_run(server, connect):
    server.script = refusing(Refuse(400))
    with pytest.raises(ModelError, match="keeps failing"):
        answers(connect(), 200)
    assert len(server.calls) < 100


def test_a_rerun_of_many_refused_requests_is_no_dead_model(server, connect):
    answers(connect(), 1)
    server.script = refusing(Refuse(400))
    assert sum(bool(reply.error) for reply in answers(connect(), 56)) == 55


def test_a_rate_limit_that_never_opens_stops_the_run(server, connect, quick_retries):
    server.script = refusing(Refuse(429))
    with pytest.raises(BudgetError, match="rate limit"):
        answer(connect())


@pytest.mark.parametrize("fault", [429, 500, "hang"])
def test_nothing_is_lost_when_three_calls_in_ten_fail(server, connect, quick_retries, fault):
    released = threading.Event()

    def script(call):
        if random.Random(f"{call.question} {call.number}").random() >= 0.3:
            return call.question
        if fault != "hang":
            raise Refuse(fault)
        released.wait(30)
        return "Too late"

    server.script = script
    client = connect(timeout=1 if fault == "hang" else None)
    answer(client, "Warm up")
    replies = answers(client, 20)
    released.set()
    assert [reply.text for reply in replies] == [f"Question {number}?" for number in range(20)]
    assert len(server.calls) > 24


def test_concurrency_is_bounded_backs_off_and_recovers(server, connect, quick_retries):
    allowed, refused = 2, []

    def script(call):
        if server.in_flight > allowed:
            refused.append(call)
            raise Refuse(429)
        time.sleep(0.05)
        return "Paris."

    server.script, client = script, connect(concurrency=8, cache=False)
    assert not any(reply.error for reply in answers(client, 40))
    assert 0 < len(refused) < 40  # with no back-off, calls would be refused until their retries ran out

    allowed = 8
    answers(client, 40)
    together = threading.Barrier(8, timeout=20)
    server.script = lambda call: str(together.wait())
    assert not any(reply.error for reply in answers(client, 16))
    assert server.most_in_flight == 8


def test_a_key_that_the_server_quotes_is_taken_out(server, connect):
    server.script = lambda call: refusing(Refuse(400, f"Bad: {call.headers}"))(call)
    client = connect(api_key="first-made-up-secret", settings={"extra_headers": {"X-Auth": "second-made-up-secret"}})
    error = answer(client).error
    assert "[redacted]" in error
    assert "made-up-secret" not in error
