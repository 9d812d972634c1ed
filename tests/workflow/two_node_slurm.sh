#!/usr/bin/env bash
# Usage: two_node_slurm.sh FOLDER CMD...
# Runs CMD beside a real SLURM whose state is in FOLDER. Its two nodes claim two cores of two threads
# and four GPUs each. The daemons listen on every address,
# so all of it runs in namespaces of its own, and ends with CMD. Needs root.
set -euo pipefail
if [ -z "${INSIDE_NAMESPACES:-}" ]; then
    INSIDE_NAMESPACES=1 exec unshare --net --uts --pid --fork --mount-proc --kill-child bash "$0" "$@"
fi
state=$1 && shift
ip link set lo up
ip address add 127.0.0.2/8 dev lo
hostname localhost
mkdir -p "$state"/{n1,n2,saved}
head -c 128 /dev/urandom >"$state/key" && chmod 600 "$state/key"
munged --force --key-file "$state/key" --socket "$state/socket" --pid-file "$state/munge.pid" \
    --log-file "$state/munge.log" --seed-file "$state/seed" 2>/dev/null
cat >"$state/slurm.conf" <<CONF
ClusterName=test
SlurmctldHost=localhost
SlurmUser=root
AuthInfo=socket=$state/socket
StateSaveLocation=$state/saved
SlurmdSpoolDir=$state/%n
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/%n.pid
SlurmctldLogFile=$state/slurmctld.log
SlurmdLogFile=$state/%n.log
TmpFS=$state/%n
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
MpiDefault=none
MinJobAge=3600
GresTypes=gpu
NodeName=DEFAULT Sockets=1 CoresPerSocket=2 ThreadsPerCore=2 RealMemory=32000 Gres=gpu:4
NodeName=n1 NodeHostname=localhost NodeAddr=127.0.0.1 Port=17001
NodeName=n2 NodeHostname=localhost NodeAddr=127.0.0.1 Port=17002
PartitionName=main Nodes=n[1-2] Default=YES State=UP
PartitionName=other Nodes=n[1-2] State=UP
EnforcePartLimits=ALL
CONF
for gpu in 0 1 2 3; do [ -e "$state/gpu$gpu" ] || mknod "$state/gpu$gpu" c 1 3; done
echo "Name=gpu File=$state/gpu[0-3]" >"$state/gres.conf"
export SLURM_CONF=$state/slurm.conf
export PATH=$PATH:/usr/sbin
slurmctld -c && slurmd -N n1 && slurmd -N n2
for _ in $(seq 100); do [ "$(sinfo --noheader --format=%t 2>/dev/null)" = idle ] && break || sleep 0.2; done
"$@" && code=0 || code=$?
scontrol --oneliner show jobs >"$state/jobs.txt"
ps -eo args >"$state/processes.txt"
exit $code
