"""One gradient computed in three ways, apart from the engine and as a check on it."""
