"""Where an event happened, and what may be kept of it. Most tool calls need none of this, so it is all lazy."""

from functools import cached_property

from wakeiq_client import followed
from wakeiq_client.connection import Connection
from wakeiq_client.events import Event
from wakeiq_client.session import Session

TYPE_CHECKING = False  # as in `typing`, which is slow to import
if TYPE_CHECKING:
    from wakeiq_client.repository import Repository

GIT_SECONDS = 0.2
_SESSION_CHARS = 200


class Place:
    def __init__(self, agent: str, event: Event, connection: Connection) -> None:
        self.agent, self._event, self._connection = agent, event, connection
        self.session_name = event.session[:_SESSION_CHARS]
        # Consent for one agent is none for another that happens to run its hooks.
        is_own_hook = connection.client in (None, agent)
        self.has_consent = is_own_hook and connection.conversations_since is not None and bool(self.session_name)

    @cached_property
    def repository(self) -> "Repository":
        from wakeiq_client.repository import Repository

        return Repository(self._event.folder, cache_dir=self._connection.folder)

    @cached_property
    def home(self) -> "Repository":
        """Where the session began. Its conversation belongs there, though the agent's shell may go to a submodule."""
        from wakeiq_client.repository import Repository

        folder = followed.first_folder(self._connection, self._event.transcript)
        if folder in ("", self.repository.root):
            return self.repository
        return Repository(folder, cache_dir=self._connection.folder)

    @cached_property
    def captures(self) -> bool:
        """Versions, what commands print, and summaries."""
        return self._allows(by_default=self._connection.captures)

    @cached_property
    def keeps_conversations(self) -> bool:
        return self.has_consent and self._allows(by_default=True)

    @cached_property
    def arguments(self) -> dict:
        """What every call to the server says."""
        return self.repository.identity(GIT_SECONDS) | {"session": self.session_name}

    @cached_property
    def session(self) -> Session:
        return Session(self._connection.folder, self.repository.project, self.session_name, self._event.agent_id)

    def _allows(self, *, by_default: bool) -> bool:
        return self.repository.captures(by_default) and self.home.captures(by_default=True)
