"""The figures and the page. The sentences are in the top-level report/."""
