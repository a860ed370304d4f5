"""From code to the conversation behind it."""
