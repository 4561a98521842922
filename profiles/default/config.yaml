# Snakemake applies this profile to every run.
force-use-threads: true  # rules hand their work to processes that have paid for imports once
scheduler: greedy
rerun-incomplete: true
