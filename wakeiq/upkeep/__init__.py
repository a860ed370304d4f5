"""Keeping an installation whole: its set-up and migrations, backups and restores."""
