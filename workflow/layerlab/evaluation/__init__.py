"""From trained runs to metrics, comparisons and a verdict."""
