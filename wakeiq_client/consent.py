"""Whether a session may be recorded. Hooks and imports both ask here.

A session that begins in a repository with `wakeiq.capture false`, or enters one, is not recorded from then on: all
that the agent says later may draw on what it saw there. It is recorded again once that repository allows it.
"""

from wakeiq_client.checkouts import Checkouts, Records


class Consent:
    def __init__(self, data_folder: str, *, remembers: bool = True, errors_since: float | None = None) -> None:
        self.errors_since = errors_since  # from when on failed commands are kept too, in Unix time
        self._records = Records(data_folder, persists=remembers)
        self.cache_dir = data_folder if remembers else None
        self.checkouts = Checkouts(self._records, self.cache_dir)
        self._visited: set[tuple[str, str]] = set()

    def begin(self, session: str, folder: str, remote_url: str = "", branch: str = "") -> None:
        checkout = self.checkouts.at(folder, remote_url, branch)
        if not checkout.allows:
            self.refuse(session, checkout.root)

    def enter(self, session: str, folder: str) -> None:
        """A folder outside any repository, such as /tmp, has made no choice."""
        if (session, folder) not in self._visited:
            self._visited.add((session, folder))
            checkout = self.checkouts.at(folder)
            if checkout.is_repository and not checkout.allows:
                self.refuse(session, checkout.root)

    def refuse(self, session: str, root: str) -> None:
        if root not in (roots := self._refusing_roots(session)):
            self._records.put("session", session, {"roots": [*roots, root]})

    def refused_by(self, session: str) -> str:
        """The root of a repository that keeps the session from being recorded. Empty if none does."""
        return next((root for root in self._refusing_roots(session) if not self.checkouts.at(root).allows), "")

    def _refusing_roots(self, session: str) -> list[str]:
        return self._records.get("session", session).get("roots", [])
