"""Text as data: search terms, files, ids, markup and differences."""
