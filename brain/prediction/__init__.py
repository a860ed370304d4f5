"""What a task needs next: the history of use, the signals drawn from it, and weights that learn."""
