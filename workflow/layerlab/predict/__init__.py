"""Reading a model folder, and predicting from it. Imports nothing that trains."""
