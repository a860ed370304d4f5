from brain.hooks.models import HookReport, HookTally
from brain.lessons.models import Failure, LessonChoice, Pass, Telling
from brain.lessons.rules.models import Remark, Rule
from brain.prediction.models import Briefing, Learning, Occasion, Pattern, Use, UseKind
from brain.reviews.anchor_models import Anchor, BranchFile, DefaultBranch
from brain.reviews.models import Flag, Premise, Settlement
from brain.sessions.models import Proposal, Session, Sharing
from brain.sessions.trace_models import Edit, SuiteResult
from brain.tasks.models import Task
from brain.transfer.models import FollowedRepository

__all__ = [
    "Anchor",
    "BranchFile",
    "Briefing",
    "DefaultBranch",
    "Edit",
    "Failure",
    "Flag",
    "FollowedRepository",
    "HookReport",
    "HookTally",
    "Learning",
    "LessonChoice",
    "Occasion",
    "Pass",
    "Pattern",
    "Premise",
    "Proposal",
    "Remark",
    "Rule",
    "Session",
    "Settlement",
    "Sharing",
    "SuiteResult",
    "Task",
    "Telling",
    "Use",
    "UseKind",
]
