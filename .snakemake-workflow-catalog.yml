usage:
  mandatory-flags:
    desc: Run it through envs/run, which provides the environment.
    flags: --cores all
  software-stack-deployment:
    conda: false
  report: true
