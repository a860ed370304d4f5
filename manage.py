#!/usr/bin/env python3
"""Runs the same commands as `wakeiq`."""

from wakeiq.cli import main

if __name__ == "__main__":
    main()
