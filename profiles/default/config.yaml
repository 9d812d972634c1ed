# Snakemake reads this profile by itself, because it lies beside the Snakefile.
scheduler: greedy       # a quarter of the ILP scheduler's cost, and jobs run one at a time anyway
rerun-triggers: mtime   # point ids decide what reruns
rerun-incomplete: true  # after a kill, --unlock is all that is needed
quiet: [rules, host]    # each point prints its own line
