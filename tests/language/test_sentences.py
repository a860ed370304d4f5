import pytest
from hypothesis import given
from hypothesis import strategies as st

from wakeiq.language import sentences


@pytest.mark.parametrize(
    "expected",
    [
        ["We are on Node 18.", "It breaks `app.py` in v3.11!", "Why?"],
        ["Use a pool, e.g. PgBouncer.", "Nothing else."],
        ["Changes: 1. Add the index.", "2. Drop the view."],
        ['He said "stop."', "**It did.**", "Good"],
        ["令牌已过期。", "为什么？", "不知道"],
    ],
)
def test_sentences_end_at_their_stops(expected):
    assert sentences.split(" ".join(expected)) == expected


def test_a_line_ends_a_sentence_unless_the_text_is_wrapped():
    text = "We stay because\nwe must\n- one\n\ntwo"
    assert sentences.split(text) == ["We stay because", "we must", "- one", "two"]
    assert sentences.split(text, is_wrapped=True) == ["We stay because\nwe must", "- one", "two"]


@given(st.text("ab1.?。 \n*:"), st.booleans())
def test_nothing_but_space_is_lost(text, is_wrapped):
    found = sentences.split(text, is_wrapped=is_wrapped)
    assert "".join("".join(found).split()) == "".join(text.split())
    assert all(one and one == one.strip() for one in found)
