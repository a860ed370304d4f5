"""Notes that are saved on purpose: saving, opening and changing them."""
