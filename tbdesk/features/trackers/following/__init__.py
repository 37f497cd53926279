"""What the cursors for MLflow, Trackio and DVCLive share."""
