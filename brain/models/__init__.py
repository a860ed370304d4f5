from brain.models.prediction import Briefing, Learning, Pattern, Use, UseKind
from brain.models.reviews import Flag, Premise

__all__ = ["Briefing", "Flag", "Learning", "Pattern", "Premise", "Use", "UseKind"]
