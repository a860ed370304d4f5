"""Text plumbing shared by every app: terms, passages, vectors, dates and masking."""
