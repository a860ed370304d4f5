from brain.models.hooks import HookReport
from brain.models.prediction import Briefing, Learning, Pattern, Use, UseKind
from brain.models.repositories import FollowedRepository
from brain.models.reviews import Flag, Premise
from brain.models.sessions import Proposal, Session, Sharing

__all__ = [
    "Briefing",
    "Flag",
    "FollowedRepository",
    "HookReport",
    "Learning",
    "Pattern",
    "Premise",
    "Proposal",
    "Session",
    "Sharing",
    "Use",
    "UseKind",
]
