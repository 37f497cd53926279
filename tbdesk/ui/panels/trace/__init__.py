"""The Trace panel, and what it shares with the other panels that traces feed."""
