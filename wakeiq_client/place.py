"""Where an event happened, and what may be kept of it. Most tool calls need none of this, so it is all lazy."""

import os
from functools import cached_property

from wakeiq_client import followed
from wakeiq_client.connection import Connection
from wakeiq_client.events import Event
from wakeiq_client.session import Session

TYPE_CHECKING = False  # as in `typing`, which is slow to import
if TYPE_CHECKING:
    from wakeiq_client.checkouts import Checkout
    from wakeiq_client.consent import Consent
    from wakeiq_client.repository import Repository

GIT_SECONDS = 0.2
_SESSION_CHARS = 200


class Place:
    def __init__(self, agent: str, event: Event, connection: Connection) -> None:
        self.agent, self._event, self._connection = agent, event, connection
        self.session_name = event.session[:_SESSION_CHARS]
        self._known_as = self.session_name or event.folder
        # Consent for one agent is none for another that happens to run its hooks.
        is_own_hook = connection.client in (None, agent)
        self.has_consent = is_own_hook and connection.conversations_since is not None and bool(self.session_name)

    @cached_property
    def repository(self) -> "Repository":
        from wakeiq_client.repository import Repository

        return Repository(self._event.folder, cache_dir=self._connection.folder)

    @cached_property
    def consent(self) -> "Consent":
        from wakeiq_client.consent import Consent

        return Consent(self._connection.folder, errors_since=self._connection.errors_since)

    @cached_property
    def home(self) -> "Checkout":
        """Where the session began. Its conversation belongs there, though the agent's shell may go to a submodule."""
        folder = followed.first_folder(self._connection, self._event.transcript)
        return self.consent.checkouts.at(folder or self._event.folder)

    def note_where_it_went(self) -> None:
        event = self._event
        self.consent.begin(self._known_as, self.home.root)
        places = [event.folder, *(os.path.dirname(os.path.join(event.folder, file)) for file in event.files)]
        if event.command:
            from wakeiq_client import commands

            places += commands.places(event.command.line, event.folder)
        for place in places:
            self.consent.enter(self._known_as, place)

    @cached_property
    def is_refused(self) -> bool:
        """Whether the session is, or has been, in a repository that does not allow capture."""
        self.note_where_it_went()
        return bool(self.consent.refused_by(self._known_as))

    @cached_property
    def captures(self) -> bool:
        """Versions, and what commands print."""
        return not self.is_refused and self.repository.captures(by_default=self._connection.captures)

    @cached_property
    def keeps_conversations(self) -> bool:
        return self.has_consent and not self.is_refused

    @cached_property
    def arguments(self) -> dict:
        """What every call to the server says."""
        return self.repository.identity(GIT_SECONDS) | {"session": self.session_name}

    @cached_property
    def session(self) -> Session:
        return Session(self._connection.folder, self.repository.project, self.session_name, self._event.agent_id)
