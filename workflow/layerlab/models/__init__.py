"""The networks and baselines, what they cost, and how they are trained."""
