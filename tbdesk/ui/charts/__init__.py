"""The chart widget, and the code that paints, arranges and saves charts."""
