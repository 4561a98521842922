"""`layerlab init`: a first config."""
