"""What the user asked for: schema, loading, and the list of networks."""
