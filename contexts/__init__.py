"""Saved contexts: their text, links, versions, accesses and search."""
