"""Which moves are worth attention, and telling people of them."""
