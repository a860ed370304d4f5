"""Sign-in and settings."""
