"""The database, which is the only state. Every statement runs on SQLite and on PostgreSQL."""
