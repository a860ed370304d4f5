from brain.models.anchors import Anchor, BranchFile, DefaultBranch
from brain.models.hooks import HookReport
from brain.models.prediction import Briefing, Learning, Occasion, Pattern, Use, UseKind
from brain.models.repositories import FollowedRepository
from brain.models.reviews import Flag, Premise, Settlement
from brain.models.sessions import Proposal, Session, Sharing
from brain.models.tasks import Task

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
