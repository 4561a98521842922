"""Writing results for other programs: the model folder, and MLflow."""
