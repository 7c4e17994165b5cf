"""Each wording gives its own values or none, apart from those that the files mark as misread."""

import pytest
from wordings import proposed, wordings


@pytest.mark.parametrize("name", ["numbers", "dates"])
def test_a_wording_is_read_right_or_not_at_all(name):
    found = [(wording, proposed(wording)) for wording in wordings(name) if wording.sign != "!"]
    assert [(own.said, values) for own, values in found if not all(map(own.has, values))] == []
    assert [(own.said, values) for own, values in found if own.sign == "=" and len(values) < len(own.values)] == []
