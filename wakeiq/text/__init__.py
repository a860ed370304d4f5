"""Text handling that every app shares: terms, passages, dates, masking and sameness."""
