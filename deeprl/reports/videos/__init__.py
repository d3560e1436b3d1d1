"""Seeing an agent play: in a window, in a file, or as a clip for TensorBoard."""
