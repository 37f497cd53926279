"""The dialogs that show how a table or a printed log is read, and let the user change that."""
