"""Conversations, kept as they happen or imported from the past."""
