"""The logs of Salus, a scheduler that shares one GPU among jobs."""
