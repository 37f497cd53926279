"""The one chart widget, and what paints, arranges and saves it."""
