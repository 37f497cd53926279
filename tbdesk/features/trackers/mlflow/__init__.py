"""MLflow's file store and SQLite store."""
