"""What happened in an agent, in the same words for every agent. Adapters make these, and handlers act on them.

They are plain classes because importing `dataclasses` would take longer than the rest of a hook.
"""

# STOP: the agent, or a subagent, has finished an answer.
START = "start"
PROMPT = "prompt"
TOOL = "tool"
STOP = "stop"
COMPACTION = "compaction"


class Command:
    """A shell command that has ended. `exit_status` is None if the agent does not say."""

    def __init__(self, line: str, output: str, exit_status: int | None) -> None:
        self.line = line
        self.output = output
        self.exit_status = exit_status


class Event:
    # Each of these belongs to one kind of event.
    is_resumed = False
    prompt = ""
    is_pasted = False
    command: Command | None = None
    files: tuple[str, ...] = ()  # as the agent names them
    changes_files = False
    answer = ""
    subagent_transcript = ""
    summary = ""

    def __init__(self, kind: str, *, folder: str, session: str, agent_id: str, transcript: str) -> None:
        self.kind = kind
        self.folder = folder
        self.session = session
        self.agent_id = agent_id  # a subagent's; empty for the agent that the person talks to
        self.transcript = transcript  # empty if there is none that we can read
