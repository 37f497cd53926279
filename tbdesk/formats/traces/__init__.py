"""Chrome trace-event JSON, and XSpace."""
