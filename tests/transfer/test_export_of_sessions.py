"""What a member keeps private stays so, on the way out and on the way in."""

import json

import pytest

from brain.models import Session, Use
from brain.sessions import erasing, sharing
from brain.transfer import exports
from contexts.models import Context
from tests.sessions.conftest import capture, said, sessions
from wakeiq import projects

MINE, HERS = "Why does the importer skip rows?", "Why is the quokka build so slow?"


@pytest.fixture
def dana(team, agent):
    """A second member. Each of the two has a private session."""
    dana = team.add_member()
    capture(agent, MINE)
    capture(dana.agent, HERS, session="hers")
    dana.agent.record_use(snapshot_ids=[agent.save("Builds are cached")], session="hers", task="Speed up quokka")
    return dana


@pytest.fixture
def export(team, tmp_path):
    def write(name="all.jsonl", **options):
        exports.run(team.caller, tmp_path / name, **options)
        return tmp_path / name

    return write


def hand_name_to(other_team, member):
    """Names are unique on a server, so the namesake in another workspace can only have it afterwards."""
    name = member.user.username
    member.user.username = f"{name}-before"
    member.user.save()
    return other_team.add_member(name)


def test_an_export_withholds_and_counts_other_members_sessions(team, dana, export):
    text = export().read_text()
    assert (MINE in text, "quokka" in text) == (True, False)
    assert json.loads(text.partition("\n")[0])["withheld_sessions"] == 1
    assert exports.left_out(team.caller)[0].startswith("Withheld 1 session ")


def test_markdown_has_notes_only(dana, export):
    text = export("all.md").read_text()
    assert ["Builds are cached" in text, MINE in text, HERS in text] == [True, False, False]


def test_the_exporters_sessions_become_the_importers_and_stay_private(dana, export, new_team, bring):
    bring(export(), into=(other := new_team()))
    assert said(other.agent) == [MINE]
    assert sessions(other.add_member().agent, project="shop") == []


def test_a_turn_that_has_moved_is_not_captured_again(dana, export, new_team, bring):
    bring(export(), into=(other := new_team()))
    capture(other.agent, MINE)
    assert said(other.agent) == [MINE]


def test_the_operators_export_gives_each_member_their_own(dana, export, new_team, bring):
    path, other = export(all_members=True), new_team()
    name = dana.member.user.username
    assert f"`wakeiq member add {name}`" in " ".join(bring(path, into=other, by_operator=True).skips)
    assert not Use.objects.within(other.caller).filter(task__contains="quokka").exists()
    namesake = hand_name_to(other, dana.member)
    assert [bring(path, into=other, by_operator=True).added["context"] for _ in range(2)] == [1, 0]
    assert said(namesake.agent, "hers") == [HERS]
    assert not Context.objects.within(other.caller).filter(content=HERS).exists()


def test_an_upload_cannot_speak_for_another_member(dana, export, new_team, bring):
    path, other = export(all_members=True), new_team()
    namesake = hand_name_to(other, dana.member)
    assert "only the server's operator" in bring(path, into=other).skips[0]
    assert not Context.objects.within(namesake.caller).turns().exists()


def test_what_was_shared_elsewhere_is_private_in_a_workspace_in_use(team, dana, export, new_team, bring):
    sharing.share(projects.find(team.caller, "shop"), team.member.id, shared=True)
    other = new_team()
    other.agent.save("The team was here first")
    bring(export(), into=other)
    assert said(other.agent) == [MINE]
    assert not Context.objects.within(other.add_member().caller).turns().exists()


def test_an_old_export_brings_back_no_erased_session(team, agent, dana, export, bring):
    path = export()
    erasing.erase(Session.objects.within(team.caller).get(label="monday"))
    assert bring(path).erased == 1
    assert sessions(agent, project="shop") == []


def test_an_export_withholds_other_members_briefings(agent, dana, export):
    dana.agent.prime_context(task="Hide the wombat")
    agent.prime_context(task="Feed the numbat")
    text = export().read_text()
    assert ("numbat" in text, "wombat" in text) == (True, False)
    assert "wombat" in export(all_members=True).read_text()
