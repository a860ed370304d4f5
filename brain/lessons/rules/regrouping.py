"""Work a member's rules out anew, from a bounded number of their remarks, and put the surest up for review."""

from typing import Any

import numpy as np
from django.db.models import Exists, OuterRef, Q, QuerySet

from brain.lessons import ids
from brain.lessons.models import LessonChoice
from brain.lessons.rules import grouping
from brain.lessons.rules.models import Remark, Rule
from brain.reviews.models import Settlement
from brain.sessions.models import Proposal
from wakeiq import projects
from wakeiq.language.habits import Reading
from wakeiq.models import Project
from wakeiq.storage import db

MOST_WAITING = 10
PROPOSED = "rule"  # the kind of its proposals
_MOST_REMARKS = 2000


def regroup(project: Project, member_id: int) -> None:
    in_use = in_force(project, member_id)
    uids = _uids_of_the_decided(project, member_id)
    weightiest = in_use.filter(weight__gte=grouping.LEAST_WEIGHT).order_by("-weight")[:_MOST_REMARKS]
    remarks = {one.id: one for some in (weightiest, in_use.filter(key__in=uids)) for one in _said(some)}
    rules = [
        Rule(
            project=project,
            member_id=member_id,
            uid=uids.get(one.said[0].key, one.said[0].key),
            remarks=[remark.id for remark in one.said],
            **{name: getattr(one, name) for name in ("score", "is_clear", "is_sure", "permits", "is_taken_back")},
        )
        for one in grouping.group(remarks.values(), uids)
    ]
    with db.writing_what_can_be_redone():
        if projects.lock_by_ids([project.id]):
            project.rules.filter(member=member_id).delete()
            Rule.objects.bulk_create(rules)
            propose(project, member_id)


def in_force(project: Project, member_id: int) -> QuerySet[Remark]:
    return still_said(project.remarks.filter(member=member_id))


def still_said(remarks: QuerySet[Remark]) -> QuerySet[Remark]:
    return remarks.filter(turn__trashed_at=None, turn__superseded_at=None, turn__rewound=False)


def choices(project: Project, member_id: int) -> QuerySet[LessonChoice]:
    own = project.lesson_choices.filter(member=member_id, lesson__startswith=ids.OF_RULES)
    return own.exclude(verdict="", wording="")


def vector_of(stored: bytes) -> np.ndarray | None:
    vector = np.frombuffer(stored, np.int8).astype(np.float32)
    return vector / np.linalg.norm(vector) if vector.any() else None


def _said(remarks: QuerySet[Remark]) -> list[grouping.Said]:
    columns = ("id", "key", "text", "turn__session", "turn__timestamp", *Reading._fields, "vector")
    return [
        grouping.Said(pk, key, text, session, at, Reading(*reading), vector_of(vector))
        for pk, key, text, session, at, *reading, vector in remarks.values_list(*columns)
    ]


def _uids_of_the_decided(project: Project, member_id: int) -> dict[str, str]:
    """By the key of the wording that leads each. Where that was erased, the rule's next one takes its place."""
    decided = set(choices(project, member_id).values_list("lesson", flat=True))
    in_use = in_force(project, member_id)
    uids = {key: key for key in in_use.filter(key__in=decided).values_list("key", flat=True)}
    for rule in project.rules.filter(member=member_id, uid__in=decided - uids.keys()):
        keys = dict(in_use.filter(id__in=rule.remarks).values_list("id", "key"))
        if heir := next((keys[one] for one in rule.remarks if one in keys), None):
            uids.setdefault(heir, rule.uid)
    return uids


def propose(project: Project, member_id: int) -> None:
    """Inside a transaction: brings the review queue in line with the rules, and with what was decided about them."""
    verdicts = dict(choices(project, member_id).values_list("lesson", "verdict"))
    sure = [one for one in project.rules.filter(member=member_id, is_sure=True) if not verdicts.get(one.uid)]
    remarks = still_said(Remark.objects.all()).filter(id__in=[pk for rule in sure for pk in rule.remarks])
    standing = set(remarks.filter(turn__pinned=True).values_list("id", flat=True))
    leaders = remarks.defer("vector").in_bulk([rule.remarks[0] for rule in sure])
    sure = [rule for rule in sure if rule.remarks[0] in leaders and standing.isdisjoint(rule.remarks)]
    sure.sort(key=lambda rule: (not rule.is_clear, -rule.score - leaders[rule.remarks[0]].clear))
    wanted = [(one.turn_id, one.text) for one in (leaders[rule.remarks[0]] for rule in sure[:MOST_WAITING])]

    # With a join, SQLite would start from all of the project's turns.
    is_own = Exists(project.contexts.filter(id=OuterRef("turn"), member=member_id))
    outdated = []
    for one in Proposal.objects.filter(is_own, Q(kind=PROPOSED) | Q(kind="standing", verdict="")):
        if one.verdict and one.verdict == verdicts.get(ids.of_rule(one.text)):
            continue
        if not one.verdict and one.kind == PROPOSED and (one.turn_id, one.text) in wanted:
            wanted.remove((one.turn_id, one.text))
        else:
            outdated.append(one.id)
    Settlement.objects.filter(item__in=[f"proposal-{pk}" for pk in outdated]).delete()
    Proposal.objects.filter(id__in=outdated).delete()
    # The queue lists the newest first.
    Proposal.objects.bulk_create(Proposal(turn_id=turn_id, kind=PROPOSED, text=text) for turn_id, text in wanted[::-1])


def on_erasing(context_ids: list[int], **signal: Any) -> None:
    """A member's wording of a rule may quote the turn that led it. A dismissal is remembered, and a bullet stays."""
    erased = Remark.objects.filter(turn__in=context_ids)
    for project_id, member_id in set(erased.values_list("project_id", "member_id")):
        elsewhere = Remark.objects.filter(key=OuterRef("lesson"), project=project_id, member=member_id)
        own = LessonChoice.objects.filter(project=project_id, member=member_id, lesson__in=erased.values("key"))
        own.exclude(Exists(elsewhere.exclude(turn__in=context_ids))).update(wording="")
