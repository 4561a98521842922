"""The recommended network as a model that predicts."""
