"""Model data as tables, always from every point and never from what a chart reduced."""
