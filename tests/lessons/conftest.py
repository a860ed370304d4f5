from datetime import UTC, datetime, timedelta

from wakeiq_client.failures.attempts import Attempts

MISSING_SCRIPT = 'npm error Missing script: "check"'


def failed(line, output):
    return "ran", line, output, 1


def passed(line, output="ok"):
    return "ran", line, output, 0


def edited(path):
    return "edited", path


def said(text):
    return "said", text


def rejected(line):
    return "rejected", line


WRONG_SCRIPT = (failed("npm run check", MISSING_SCRIPT), passed("npm run verify"))


def collect(*steps, days_ago=0):
    """What the client makes of these steps, with the agent's turns. Its state goes to disk and back after each."""
    failures, passes, turns, state = [], [], [], {}
    for kind, *given in steps:
        at = (datetime.now(UTC) - timedelta(days=days_ago)).isoformat()
        attempts = Attempts(since=0)
        attempts.go_on_from(state)
        if kind == "ran":
            attempts.ran(*given, at)
        elif kind == "edited":
            attempts.edited(*given)
        elif kind == "rejected":
            attempts.was_rejected(*given)
        else:
            attempts.agent_spoke(at)
            turns.append({"role": "agent", "text": given[0], "at": at})
        state = attempts.state()
        failures += attempts.arguments()["failures"]
        passes += attempts.arguments()["passed"]
    return {"failures": failures, "passed": passes, "turns": turns}


def work(agent, session, *steps, project="shop", days_ago=0):
    """A session with these steps. Returns what was sent."""
    at = (datetime.now(UTC) - timedelta(days=days_ago)).isoformat()
    sent = collect(*steps, days_ago=days_ago) | {"project": project, "session": session, "client": "codex"}
    sent["turns"].insert(0, {"role": "person", "text": f"Tidy the {session}", "at": at})
    agent.rest("POST", "/sessions/capture", **sent)
    return sent


def repeat(agent, *steps, sessions=("footer", "header"), **options):
    for session in sessions:
        work(agent, session, *steps, **options)


def briefing(agent, session="new", project="shop"):
    return agent.rest("POST", "/sessions/start", project=project, session=session, branch="new-work")["text"]


def at_error(agent, output, session="new", **more):
    return agent.rest("POST", "/sessions/recall", project="shop", session=session, text=output, is_error=True, **more)


def lessons(agent, kind="pitfall", project="shop"):
    return agent.rest("GET", "/lessons", project=project, kind=kind or "")["lessons"]
