"""How a context ages: accesses, decay, pruning and erasing."""
