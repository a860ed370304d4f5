"""What sessions teach: fixes for errors, and pitfalls that more than one session met."""
