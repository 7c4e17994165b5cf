"""What a decision says of the answers behind it, and of the threshold that it needs. The judge is scripted."""

import pytest
from oracle import Oracle, function, pairs

from elm import Selector

TEXT = "use the Oslo one"


def decide(name, threshold):
    judge = Oracle({TEXT: [(name, {"city": "Oslo"})]}, sure=0.95)
    judge.width = 3
    tools = [function(name, ["city"], city={"enum": ["Oslo", "Bergen"]})]
    return Selector(tools, judge=judge, threshold=threshold).decide(TEXT)


def test_the_answer_given_is_the_first_of_those_weighed():
    decision = decide("get_office", 0)
    first, *others = decision.weighed
    assert (first.calls, first.probability) == (decision.calls, pytest.approx(decision.confidence, abs=1e-4))
    assert [("get_office", {"city": "Bergen"})] in [pairs(other.calls) for other in others]


@pytest.mark.parametrize("name", ["get_office", "set_office", "delete_office"])
def test_a_call_is_made_up_to_its_max_threshold(name):
    highest = decide(name, 0).max_threshold
    assert [decide(name, highest + step).outcome for step in (-0.001, 0.001)] == ["call", "unsure"]
