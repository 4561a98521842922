"""The little that Snakemake needs: digests, resources, workers and the console."""
