"""A note that has been checked, with the marks by which its context is known."""

import unicodedata
from dataclasses import dataclass
from typing import Self

from brain.transfer.folder import Folder
from brain.transfer.items import Note
from contexts import saves
from contexts.models import Origin
from contexts.schemas import NewContext
from wakeiq.accounts.access import Caller

FOLLOWED_FIELDS = ("content", "summary", "rationale", "tags")
_DIGEST_CHARS = 16


def fingerprint_of(key: str) -> str:
    return saves.IMPORTED + _digest(key)


def _digest(text: str) -> str:
    return saves.fingerprint(text.encode(errors="replace").decode())


@dataclass(frozen=True, slots=True)
class Incoming:
    note: Note
    new: NewContext
    fingerprint: str
    fingerprints: frozenset[str]  # that one, and any that an earlier import may have given it
    file_digest: str  # tells a file that has moved
    import_digest: str  # tells that the source has changed

    @classmethod
    def parse(cls, caller: Caller, note: Note, folder: Folder | None) -> Self:
        fields = note.fields
        if note.file and folder:
            metadata = fields.get("metadata", {}) | folder.metadata_of(note.file.name)
            if note.origin == Origin.RULES:
                metadata["rule_file"] = fingerprint_of(folder.key_of(note.file.name))
            fields = fields | {"metadata": metadata, "files": [note.file.name]}
        new = NewContext.parse(fields, caller.zone)
        if note.file and folder:
            keys = [note.key, folder.without_label(note.key)]
        else:  # such a key may hold the note's text, with its letters composed or not
            keys = [unicodedata.normalize("NFC", note.key), note.key]
        return cls(
            note,
            new,
            fingerprint_of(keys[0]),
            frozenset(map(fingerprint_of, keys)),
            _digest(note.file.text if note.file else new.content)[:_DIGEST_CHARS],
            _digest(new.model_dump_json(include=set(FOLLOWED_FIELDS)))[:_DIGEST_CHARS],
        )

    @property
    def marks(self) -> dict[str, str]:
        return {"fingerprint": self.fingerprint, "file_digest": self.file_digest, "import_digest": self.import_digest}
