"""The lossless export: writing it, and reading it back."""
