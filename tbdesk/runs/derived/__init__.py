"""Series that are computed from the logged ones. Making one reads its inputs, so it is not for the GUI thread."""
