"""A member's commands. They call operations by their routes, so they run with the client alone as well.

The full product runs the same ones, and can also act in its own database: see wakeiq/management/acting.py.
"""
