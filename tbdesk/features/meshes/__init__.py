"""The feature for meshes and point clouds."""
