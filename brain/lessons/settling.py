"""Keep, reword or dismiss what was learned, or undo that."""

from django.db import transaction

from brain.lessons.lesson import Learned
from brain.lessons.models import LessonChoice, Verdict
from playbooks import books
from playbooks.editor import Editor
from playbooks.jobs import review_bullets
from playbooks.schemas import Delta
from wakeiq.accounts.access import Caller
from wakeiq.errors import Conflict, Forbidden, Refused
from wakeiq.models import Project
from wakeiq.team import members

WORDING_CHARS = 600


def settle(caller: Caller, project: Project, lesson: Learned, verb: str, text: str = "") -> str:
    """Inside a transaction, with the workspace locked. Returns what has happened, in words."""
    choice = lesson.choice or LessonChoice(project=project, member_id=caller.member_id, lesson=lesson.id)
    lesson.choice = choice
    act = {"keep": _keep, "reword": _reword, "dismiss": _dismiss, "undo": _undo}[verb]
    outcome = act(caller, lesson, choice, text)
    choice.save()
    if choice.bullet:
        transaction.on_commit(review_bullets.enqueue)
    return outcome


def _keep(caller: Caller, lesson: Learned, choice: LessonChoice, text: str) -> str:
    if choice.verdict == Verdict.KEPT:
        return _reword(caller, lesson, choice, text) if text else "It is kept already."
    _require_right_to_share(caller)
    choice.verdict, choice.wording = Verdict.KEPT, text or choice.wording
    playbook = books.lock(caller, choice.project.name)[0]
    editor = Editor(playbook)
    new = Delta.parse({"operation": "ADD", "bullet": {"content": lesson.wording, "section": lesson.section}})
    (added,) = editor.apply([new])
    editor.commit(caller.name)
    # A bullet that was there already is not ours to change or delete.
    choice.bullet = "" if added.merged else added.bullet_id
    readers = ", which your colleagues read too" if has_colleagues(caller) else ""
    return f"Kept in the playbook of `{choice.project.name}`{readers}."


def _reword(caller: Caller, lesson: Learned, choice: LessonChoice, text: str) -> str:
    if not text:
        raise Refused("Give the new wording as `text`.", fields={"text": "This must not be empty."})
    if choice.bullet:
        _require_right_to_share(caller)
        _change_bullet(caller, choice, {"operation": "UPDATE", "updates": {"content": text}})
    choice.wording = text
    return "Reworded."


def _dismiss(caller: Caller, lesson: Learned, choice: LessonChoice, text: str) -> str:
    if choice.verdict == Verdict.KEPT:
        raise Conflict("This lesson is kept in the playbook. Undo that first.")
    choice.verdict = Verdict.DISMISSED
    return "Dismissed. Your agents are no longer told."


def _undo(caller: Caller, lesson: Learned, choice: LessonChoice, text: str) -> str:
    verdict, choice.verdict = choice.verdict, ""
    if verdict == Verdict.KEPT:
        _change_bullet(caller, choice, {"operation": "DELETE"})
        choice.bullet = ""
        return "It is no longer kept in the playbook."
    if verdict == Verdict.DISMISSED:
        return "It is no longer dismissed."
    if not choice.wording:
        raise Conflict("There is nothing to undo: this lesson is as it was learned.")
    choice.wording = ""
    return "It has its first wording again."


def _change_bullet(caller: Caller, choice: LessonChoice, change: dict) -> None:
    """Unless someone has deleted it in the playbook since."""
    playbook = books.of_project(choice.project)
    if playbook and playbook.bullets.live().filter(uid=choice.bullet).exists():
        editor = Editor(books.lock_existing(caller, choice.project.name))
        editor.apply([Delta.parse(change | {"bullet_id": choice.bullet})])
        editor.commit(caller.name)


def has_colleagues(caller: Caller) -> bool:
    return members.of(caller).exclude(id=caller.member_id).exists()


def _require_right_to_share(caller: Caller) -> None:
    """What has been read cannot be taken back."""
    if not caller.can_destroy and has_colleagues(caller):
        raise Forbidden(
            f"Colleagues read the playbook, and `{caller.name}` may not show them what a session taught. "
            "Keep it on the Playbooks page."
        )
