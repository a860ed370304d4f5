"""The dashboard's first page."""
