#!/usr/bin/env bash
# Usage: one_node_slurm.sh FOLDER CMD...
# Runs CMD beside a real one-node SLURM whose state is in FOLDER. The daemons listen on every
# address, so all of it runs in namespaces of its own, and ends with CMD. Needs root.
set -euo pipefail
if [ -z "${INSIDE_NAMESPACES:-}" ]; then
    INSIDE_NAMESPACES=1 exec unshare --net --uts --pid --fork --mount-proc --kill-child bash "$0" "$@"
fi
state=$1 && shift
ip link set lo up
ip address add 127.0.0.2/8 dev lo
hostname localhost
mkdir -p "$state"/{bin,spool,saved}
head -c 128 /dev/urandom >"$state/key" && chmod 600 "$state/key"
munged --force --key-file "$state/key" --socket "$state/socket" --pid-file "$state/munge.pid" \
    --log-file "$state/munge.log" --seed-file "$state/seed" 2>/dev/null
cat >"$state/slurm.conf" <<CONF
ClusterName=test
SlurmctldHost=localhost
SlurmUser=root
AuthInfo=socket=$state/socket
StateSaveLocation=$state/saved
SlurmdSpoolDir=$state/spool
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
SlurmctldLogFile=$state/slurmctld.log
SlurmdLogFile=$state/slurmd.log
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
MpiDefault=none
MinJobAge=3600
NodeName=localhost Sockets=1 CoresPerSocket=2 ThreadsPerCore=1 RealMemory=16000 State=UNKNOWN
PartitionName=main Nodes=localhost Default=YES State=UP
PartitionName=other Nodes=localhost State=UP
CONF
export SLURM_CONF=$state/slurm.conf
# The executor clears SLURM_* before it calls srun, so wrappers put the variable back.
for tool in srun sbatch squeue scancel sinfo scontrol; do
    printf '#!/bin/sh\nSLURM_CONF=%q exec %q "$@"\n' "$SLURM_CONF" "$(command -v $tool)" >"$state/bin/$tool"
    chmod +x "$state/bin/$tool"
done
export PATH=$state/bin:$PATH:/usr/sbin
slurmctld && slurmd
for _ in $(seq 100); do [ "$(sinfo --noheader --format=%t 2>/dev/null)" = idle ] && break || sleep 0.2; done
"$@" && code=0 || code=$?
scontrol --oneliner show jobs >"$state/jobs.txt"
exit $code
