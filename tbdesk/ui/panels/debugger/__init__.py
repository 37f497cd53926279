"""The Debugger panel."""
