"""/world-model and the alert settings."""
