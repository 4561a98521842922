"""What the Snakefile needs: paths, resources, and processes to run jobs in."""
