from django.test import Client

from wakeiq.accounts import sign_in_links
from wakeiq.team import members

PASSWORD = "a long way home"


def status_of_signing_in(name, password):
    return Client().post("/login", {"username": name, "password": password}).status_code


def test_a_name_is_the_same_in_any_case_and_so_are_its_failed_attempts(team):
    members.add(team.member.workspace, "Ärztin", "editor", PASSWORD)
    assert status_of_signing_in("äRZTIN", PASSWORD) == 302
    for name in ("ärztin", "ÄRZTIN", "ärzTin", "ärztIn", "ärztiN"):
        status_of_signing_in(name, "a guess")
    assert status_of_signing_in("Ärztin", PASSWORD) == 429


def test_a_link_leads_to_no_other_site(team):
    browser = Client()
    browser.get("/login", {"next": "https://example.com/"})
    assert browser.get(sign_in_links.create(team.member.user))["Location"] == "/"
