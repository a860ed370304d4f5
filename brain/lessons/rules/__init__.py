"""The rules that a person keeps repeating to their agents."""
