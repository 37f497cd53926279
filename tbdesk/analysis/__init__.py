"""Pure functions over model data: restarts, smoothing, reduction, clipping."""
