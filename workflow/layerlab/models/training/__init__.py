"""The one training engine, and what feeds it."""
