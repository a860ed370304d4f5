"""The database: transactions, quick rows, backups and the data folder."""
