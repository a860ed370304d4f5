"""What every page shares: the shell, forms and charts."""
