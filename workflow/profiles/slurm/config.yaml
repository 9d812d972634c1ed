# snakemake --profile workflow/profiles/slurm --config node_cores=64
# Each job asks for exclusive nodes, and for its point's cores, memory, time and GPUs.
# docs/cluster.md says how to set the partition and account.
executor: slurm
jobs: 50          # allocations at a time
keep-going: true  # a job that the scheduler kills holds up no other
retries: 1        # the second attempt goes on where the first stopped
latency-wait: 60
