rule opencl_runtime:
    """Install PoCL into the user's cache if no OpenCL device passes the self-test."""
    output:
        touch(".scalesweep/of/{tag}/runs/{run}/opencl.ready"),
    log:
        ".scalesweep/of/{tag}/runs/{run}/opencl.log",
    wildcard_constraints:
        tag=sweeps.results_tag,
    priority: 1_000_000  # ahead of every point, so that the rounds keep their order
    localrule: True
    threads: sweeps.local_cores
    params:
        python=sweeps.python,
        scope="cluster" if sweeps.on_cluster else "local",
    shell:
        "{params.python:q} -Pm scalesweep.devices.opencl_install {params.scope}"
        " 2>&1 | tee {log:q} >&2"
