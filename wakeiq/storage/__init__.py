"""The database: transactions, and quick ways to read and write rows."""
