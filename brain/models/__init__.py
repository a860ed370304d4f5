from brain.hooks.models import HookReport
from brain.prediction.models import Briefing, Learning, Occasion, Pattern, Use, UseKind
from brain.reviews.anchor_models import Anchor, BranchFile, DefaultBranch
from brain.reviews.models import Flag, Premise, Settlement
from brain.sessions.models import Proposal, Session, Sharing
from brain.tasks.models import Task
from brain.transfer.models import FollowedRepository

__all__ = [
    "Anchor",
    "BranchFile",
    "Briefing",
    "DefaultBranch",
    "Flag",
    "FollowedRepository",
    "HookReport",
    "Learning",
    "Occasion",
    "Pattern",
    "Premise",
    "Proposal",
    "Session",
    "Settlement",
    "Sharing",
    "Task",
    "Use",
    "UseKind",
]
