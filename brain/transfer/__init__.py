"""Data in and out: importing from other tools, and the lossless export."""
