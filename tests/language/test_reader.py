"""The texts are model-written, and none of them is among those that the reader was fitted on."""

import pytest

from wakeiq.language import reader, substance
from wakeiq.language.reader import Kind, Speaker


@pytest.mark.parametrize(
    ("speaker", "text", "kind"),
    [
        (Speaker.PERSON, "ok commit that and push", Kind.ROUTINE),
        (Speaker.PERSON, "so where did we leave off yesterday", Kind.RESUME),
        (Speaker.PERSON, "no, that's the wrong table", Kind.CORRECTION),
        (Speaker.PERSON, "never commit the lockfile", Kind.RULE),
        (Speaker.PERSON, "how are shipping labels printed", Kind.SUBJECT),
        (Speaker.AGENT, "Now let me look at the router.", Kind.ANNOUNCEMENT),
        (Speaker.AGENT, "All 14 tests pass.", Kind.PROGRESS),
        (Speaker.AGENT, "The upload fails because the proxy caps bodies at 1 MB.", Kind.FINDING),
        (Speaker.AGENT, "The retry path is still untested.", Kind.OPEN),
        (Speaker.NOTE, "Labels are no longer printed by the shop", Kind.CHANGE),
    ],
)
def test_a_text_is_read_by_its_words_alone(speaker, text, kind):
    assert reader.read(text, speaker).says(kind)


def test_a_tool_that_does_not_pick_something_up_is_no_wish_to_go_on():
    assert not reader.read_prompt("why doesn't Vite pick it up?").says(Kind.RESUME)


def test_a_persons_case_and_punctuation_change_nothing():
    tidy, loose = (reader.read(text, Speaker.PERSON) for text in ("Why isn't it cached?", "why isnt it cached"))
    assert tidy.log_odds == pytest.approx(loose.log_odds, abs=1e-4)


def test_what_follows_a_rejected_call_is_likelier_a_correction():
    plain, rejecting = (reader.read("use the helper", Speaker.PERSON, cue=cue) for cue in ("", "rejection"))
    assert rejecting.chance(Kind.CORRECTION) > plain.chance(Kind.CORRECTION)


@pytest.mark.parametrize("text", ["", " ", "?!", "\0", "💥" * 5000])
def test_a_text_without_words_can_be_read(text):
    assert 0 <= reader.read(text, Speaker.AGENT).chance(Kind.FINDING) <= 1


@pytest.mark.parametrize(
    ("message", "only_announces"),
    [
        ("Good. Let me check the other routes.", True),
        ("Next.js 15 breaks our image loader, so the project stays on 14.2.", False),
        ("I'll use advisory locks rather than Redis, because we run only Postgres.", False),
        ("The lock is never released when the job raises. Let me fix that.", False),
    ],
)
def test_a_finding_is_not_taken_for_an_announcement(message, only_announces):
    assert substance.only_announces(message) == only_announces
