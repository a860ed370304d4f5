"""Text as data: files, times, ids, markup and differences."""
