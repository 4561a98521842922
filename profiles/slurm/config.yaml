# snakemake --profile profiles/slurm. See docs/cluster.md.
executor: slurm
jobs: 50
cores: 8  # the most that one job may ask for
local-cores: 2
retries: 2  # each retry doubles a job's memory and time
keep-going: true
latency-wait: 60
group-components:
  - small=25  # small networks per cluster job
slurm-status-command: squeue  # works with and without accounting
slurm-init-seconds-before-status-checks: 5
seconds-between-status-checks: 5
# default-resources:
#   slurm_account: my-account
#   slurm_partition: my-partition
