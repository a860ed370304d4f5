"""A team's part of a recorded release: members, private and shared sessions, and erasures."""

import uuid

from tests.doors import Agent

ROLES = {"sharer": "editor", "keeper": "editor", "viewer": "viewer"}
LEAVER = "leaver"
# By session: whose it is, its project, and what the person and the agent said.
SESSIONS = {
    "refunds": ("sharer", "billing", "Why are refunds a cent short?", "Each line was rounded. Now only the total is."),
    "salaries": ("sharer", "payroll", "When do the raises take effect?", "The raises take effect in April."),
    "mistake": ("sharer", "billing", "Who asked about the zeppelin?", "The zeppelin was a customer's complaint."),
    "invoices": ("keeper", "billing", "Why do invoices skip numbers?", "A rollback uses up the sequence's number."),
    "handover": (LEAVER, "billing", "Where do the tax rates come from?", "They are read from the ministry's feed."),
    "farewell": (LEAVER, "payroll", "When is my last payslip due?", "It is due at the end of the month."),
}
ERASED_SESSION = "mistake"
ERASED_TURN = "Also, the quokka account is overdue."
ERASED_NOTE = "The narwhal contract ends in May"
ERASED_BULLET = "Phone the axolotl office before a release"
ERASED_WORDS = ("zeppelin", "quokka", "narwhal", "axolotl")


def add_members(wakeiq, roles=ROLES):
    """Returns a token for each."""
    for name, role in roles.items():
        wakeiq.run("member", "add", name, "--role", role)
    return {name: wakeiq.run("token", "create", "agent", "--user", name).strip() for name in roles}


def agents_of(wakeiq, tokens):
    return {name: Agent(wakeiq.port, token) for name, token in ({"owner": wakeiq.token} | tokens).items()}


def label_of(session):
    """As a client would name it."""
    return str(uuid.uuid5(uuid.NAMESPACE_OID, session))


def capture(agent, session, project, *said):
    turns = [{"role": ("person", "agent")[place % 2], "text": text, "key": text} for place, text in enumerate(said)]
    return agent.rest(
        "POST", "/sessions/capture", project=project, session=label_of(session), client="codex", turns=turns
    )


def fill(agents):
    owner, sharer, keeper = agents["owner"], agents["sharer"], agents["keeper"]
    owner.save_all(["Amounts are kept in cents", ERASED_NOTE], project="billing")
    owner.add(ERASED_BULLET, "Round the total, not each line", playbook="billing")
    for session, (member, project, *said) in SESSIONS.items():
        capture(agents[member], session, project, *said)
    capture(sharer, "refunds", "billing", ERASED_TURN)
    for member in ("sharer", LEAVER):
        agents[member].rest("POST", "/sessions/share", project="billing")
    keeper.save("Answer me in German", project="billing", pinned=True, everywhere=True)


def erase(wakeiq, agents):
    """The project is renamed afterwards, so that what goes by its name is put to the test."""
    owner, sharer = agents["owner"], agents["sharer"]
    sharer.rest("DELETE", f"/sessions/{label_of(ERASED_SESSION)}")
    turn = sharer.rest("GET", f"/sessions/{label_of('refunds')}")["contexts"][-1]["id"]
    for agent, context in ((sharer, turn), (owner, owner.search("narwhal", project="billing")[0])):
        agent.update_context(snapshot_id=context, forget=True)
        agent.rest("DELETE", f"/contexts/{context}")
    bullets = {one["content"]: one["id"] for one in owner.ace_get_playbook(context_id="billing")["bullets"]}
    owner.edit({"operation": "DELETE", "bullet_id": bullets[ERASED_BULLET]}, playbook="billing")
    owner.rest("DELETE", "/playbook/bullet", context_id="billing", bullet_id=bullets[ERASED_BULLET])
    wakeiq.run("member", "remove", LEAVER)
    owner.rest("POST", "/projects/rename", project="billing", name="acme/billing")


def read(agents):
    """What each member can read."""
    return {name: _read_by(agent) for name, agent in agents.items()}


def _read_by(agent):
    listed = agent.rest("GET", "/sessions", limit=100)["sessions"]
    opened = [agent.rest("GET", f"/sessions/{one['id']}") for one in listed if one["client"] == "codex"]
    return {
        "sessions": {one["id"]: [turn["content"] for turn in one["contexts"]] for one in opened},
        "standing notes": [one["summary"] for one in agent.prime_context(project="billing")["pinned"]],
        "bullets": sorted(agent.bullets("billing")),
    }
