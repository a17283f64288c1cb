#!/usr/bin/env bash
# Runs a command beside a one-node Slurm cluster on loopback, with two stand-in GPUs. Needs root.
set -euo pipefail

state=$(mktemp -d)
node=$(hostname -s)
mkdir "$state/controller" "$state/node"
touch "$state/gpu0" "$state/gpu1"
export SLURM_CONF="$state/slurm.conf"

echo "Name=gpu File=$state/gpu[0-1]" > "$state/gres.conf"
cat > "$SLURM_CONF" <<CONF
ClusterName=test
SlurmctldHost=$node(127.0.0.1)
SlurmctldPort=16817
SlurmdPort=16818
SlurmUser=root
AuthType=auth/none
CredType=cred/none
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SchedulerParameters=sched_interval=1,batch_sched_delay=0,requeue_delay=0
SlurmdParameters=config_overrides
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/node
SlurmctldPidFile=$state/controller.pid
SlurmdPidFile=$state/node.pid
KillWait=2
ReturnToService=2
GresTypes=gpu
NodeName=$node NodeAddr=127.0.0.1 CPUs=2 Gres=gpu:2
PartitionName=debug Nodes=$node Default=YES State=UP
CONF

slurmctld -D > "$state/controller.log" 2>&1 &
controller=$!
slurmd -D > "$state/node.log" 2>&1 &
daemon=$!
stop() {
    scancel --partition=debug || true
    for _ in $(seq 40); do
        [[ -z $(squeue -h 2> /dev/null) ]] && break
        sleep 0.5
    done
    # Asked politely, slurmd would wait for a controller that has gone. Their state is thrown away.
    kill -KILL "$daemon" "$controller" || true
    wait 2> /dev/null
    rm -rf "$state"
}
trap stop EXIT

for _ in $(seq 60); do
    if [[ $(sinfo -h -o %T 2> /dev/null) == idle ]]; then
        "$@"
        exit
    fi
    sleep 0.5
done
cat "$state"/*.log
echo "The cluster did not come up" >&2
exit 1
