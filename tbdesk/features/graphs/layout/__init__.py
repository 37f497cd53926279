"""A layered layout of boxes and the links between them. It knows nothing of models, and needs no Qt."""
