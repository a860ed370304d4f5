"""The one place that reads what a person means: sentences, dates, and whether two texts agree."""
