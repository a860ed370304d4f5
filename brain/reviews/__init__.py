"""Premises: conditions that contexts rest on, and the reviews that follow when one breaks."""
