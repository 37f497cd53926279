"""The Meshes panel, and the painting of its charts."""
