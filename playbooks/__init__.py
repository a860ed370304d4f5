"""Playbooks of strategies that improve with use: the ACE loop."""
