"""Links between contexts: stated, inferred, and drawn."""
