"""The one place that reads human text: terms, sentences, dates, and whether two texts agree."""
