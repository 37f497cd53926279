"""The widgets of the Layers panel."""
