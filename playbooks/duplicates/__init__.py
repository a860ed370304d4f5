"""Bullets that may repeat or contradict each other."""
