"""Answering by quoting: what is proposed, what comes back, and how often the shipped ranking is right."""

import asyncio
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle import Oracle, exchange, function, user
from quoting_cases import CASES, HELD_OUT, MAIL, MCP, TRAINS, WEATHER

import elm
from elm import JudgeError, Selector, split_sentences
from elm.normalizers import unescape


class Picky(Oracle):
    """Quotes the excerpt that holds some words, and remembers what it was offered."""

    def __init__(self, words=None):
        super().__init__({})
        self.words, self.offered = words, []

    def quote(self, conversation, excerpts):
        self.offered = list(excerpts)
        odds = [float(self.words is not None and self.words in excerpt.text) for excerpt in excerpts]
        return [*odds, 1.0 - max(odds)]


def asking(question, result):
    return [user(question), *exchange("look_up", {}, result)]


def offered(result):
    Selector([], judge=(judge := Picky())).quote(asking("Well?", result))
    return judge.offered


@pytest.mark.parametrize(
    ("result", "excerpts"),
    [
        ({"a": {"size": 3, "note": None}, "ok": True}, [("a size", "3"), ("ok", "true")]),
        ("| Town | Fare |\n|--|--|\n| Ghent | 9.80 |", [("Town", "Ghent"), ("Fare", "9.80")]),
        ("| Part | Mk 2 |\n|---|---|\n| Mass | 4 kg |", [("Part", "Mass"), ("Mk 2", "4 kg")]),
        ("It pays €70,000 and €85,000.", [("", "It pays €70,000 and €85,000.")]),
        ("State: open\nOwner: Bo", [("", "State: open"), ("", "Owner: Bo")]),
        ("Pack: socks, hats, boots. Then go.", [("", "Pack: socks, hats, boots."), ("", "Then go.")]),
        ("# Jobs\n- Mow the lawn\n- Call Al", [("", "Mow the lawn"), ("", "Call Al")]),
        ({"body": "It rains. Stay in."}, [("", "It rains."), ("", "Stay in.")]),
        ({"text": '{"size": 3}'}, [("size", "3")]),
        ('Found it {"size": 3}', [("", "Found it"), ("size", "3")]),
        ("", []),
    ],
)
def test_each_sentence_cell_and_field_is_proposed_alone(result, excerpts):
    assert [(excerpt.key, excerpt.text) for excerpt in offered(result)] == excerpts


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. Amadi met J. Smith at 3 p.m. on Friday.", "It cost $4.50!", "Really?"],
        ["It is at no. 8 now.", "I said no.", "Then I left."],
        ["my dog is rex.", "i live in york"],
        ["She said “go home.”", "We bought fruit, e.g. Pears, figs etc. and left."],
        ["1. Mix it... slowly.", "2 eggs follow."],
    ],
)
def test_sentences_end_where_a_reader_would_end_them(sentences):
    assert split_sentences(" ".join(sentences)) == sentences


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.sampled_from([*'ab.,:|?"\\é🙂\n\t {}[]', ". A", "word " * 50]), max_size=25).map("".join))
def test_an_excerpt_is_short_and_stands_at_its_span(text):
    for result in (text, json.dumps({"body": text})):
        for excerpt in offered(result):
            said = result[excerpt.span.start : excerpt.span.end]
            assert excerpt.text in (said, unescape(said), unescape(unescape(said)))
            assert len(excerpt.text) <= 400


@pytest.mark.parametrize(
    ("result", "text", "written"),
    [
        (MAIL, "Parking is behind the café.", "Parking is behind the caf\\u00e9."),
        (MCP, "2310.4", "2310.4"),
        (TRAINS, "10:31", "10:31"),
    ],
)
def test_a_quote_carries_its_source(result, text, written):
    messages = asking("Well?", result)
    quote = Selector([], judge=Picky(text)).quote(messages)
    assert (quote.text, quote.probability, quote.source.text) == (text, 1, written)
    assert messages[quote.source.message]["content"][slice(*quote.source.span)] == written


def test_only_results_that_answer_the_latest_request_and_did_not_fail_are_quoted():
    selector = Selector([], judge=Picky("71"))
    assert selector.quote(asking("Humidity?", WEATHER)).key == "humidity"
    assert selector.quote([*asking("Humidity?", WEATHER), user("And in Porto, is it 71?")]) is None
    assert selector.quote(asking("Humidity?", {"error": "Station 71 is down"})) is None
    assert Selector([], judge=Picky()).quote(asking("Humidity?", WEATHER)) is None


def test_a_judge_that_miscounts_is_an_error():
    judge = Picky()
    judge.quote = lambda conversation, excerpts: [1.0]
    with pytest.raises(JudgeError, match="1 probabilities for 5 excerpts"):
        Selector([], judge=judge).quote(asking("Humidity?", WEATHER))


def test_any_judge_quotes_by_shared_words_and_tells_results_apart_by_their_calls():
    results = [
        *exchange("weather", {"city": "Oslo"}, {"humidity": 40, "wind": 3}, "a"),
        *exchange("weather", {"city": "Rome"}, {"humidity": 60, "wind": 5}, "b"),
    ]
    selector = Selector([], judge=Oracle({}))
    quotes = [
        selector.quote([user(text), *results]) for text in ("Humidity in Oslo?", "Wind in Rome?", "Snow in Rome?")
    ]
    assert [quote and quote.text for quote in quotes] == ["40", "5", None]


def test_the_loop_quotes_when_asked_to_and_once_it_is_done():
    question = "What's the humidity in Lisbon?"
    judge = Oracle({question: [("weather", {"city": "Lisbon"})]})
    selector = Selector([function("weather", ["city"], city="string")], judge=judge)
    done = elm.run(selector, question, lambda call: WEATHER, quote=True)
    assert (done.quote.text, done.messages[done.quote.source.message]["role"]) == ("71", "tool")
    assert asyncio.run(elm.arun(selector, question, lambda call: WEATHER, quote=True)).quote == done.quote
    assert elm.run(selector, question, lambda call: WEATHER).quote is None
    assert elm.run(selector, question, lambda call: WEATHER, quote=True, confirm=lambda call: False).quote is None


def tally(cases):
    """Return the right quotes, the right "no answer"s and the wrong quotes."""
    quotes = [(Selector([]).quote(asking(question, result)), words) for result, question, words in cases]
    right = sum(bool(quote and words and words in quote.text) for quote, words in quotes)
    return right, sum(not (quote or words) for quote, words in quotes), sum(bool(quote) for quote, _ in quotes) - right


@pytest.mark.parametrize(("cases", "floor"), [(CASES, (28, 12, 4)), (HELD_OUT, (16, 4, 4))])
def test_the_shipped_ranking_is_not_below_its_floor(cases, floor):
    right, declined, wrong = tally(cases)
    assert right >= floor[0] and declined >= floor[1] and wrong <= floor[2]
