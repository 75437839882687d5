# shellcheck shell=bash
# A real one-node Slurm on loopback, with a private config, key and ports. Source this after lib.sh.
# It has the partitions cpu (the default) and gpu, and one GPU each of the types a100 and h100.
PATH=$PATH:/usr/sbin

free_port() {
    local port
    while port=$((20000 + RANDOM % 10000)) && grep -qs "$(printf ':%04X ' $port)" /proc/net/tcp{,6}; do :; done
    echo $port
}

slurm_stop() {
    scancel --quiet --user="$UID"
    kill "${slurm_pids[@]}"
    wait
    rm -rf "$SCRATCH"
}

slurm_start() {
    local home=$SCRATCH/.slurm host user
    host=$(hostname -s) user=$(id -un)
    export SLURM_CONF=$home/slurm.conf
    mkdir -p "$home"/{state,spool}
    touch "$home"/{a100,h100}
    printf 'Name=gpu Type=%s File=%s\n' a100 "$home/a100" h100 "$home/h100" >"$home/gres.conf"
    cat >"$SLURM_CONF" <<CONF
ClusterName=archproof
SlurmctldHost=$host($1)
SlurmctldPort=$(free_port)
SlurmdPort=$(($(free_port) - 10000))
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser=$user
SlurmdUser=$user
AuthInfo=socket=$home/munge.socket
StateSaveLocation=$home/state
SlurmdSpoolDir=$home/spool
SlurmctldPidFile=$home/slurmctld.pid
SlurmdPidFile=$home/slurmd.pid
ProctrackType=proctrack/linuxproc
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
ReturnToService=2
GresTypes=gpu
NodeName=$host NodeAddr=$1 CPUs=2 Gres=gpu:a100:1,gpu:h100:1
PartitionName=cpu Nodes=ALL Default=YES
PartitionName=gpu Nodes=ALL
CONF
    mungekey --create --keyfile="$home/munge.key"
    munged --foreground --force --socket="$home/munge.socket" --key-file="$home/munge.key" \
        --pid-file="$home/munge.pid" --seed-file="$home/munge.seed" &>"$home/munged.log" &
    slurm_pids=($!)
    trap slurm_stop EXIT
    await test -S "$home/munge.socket"
    slurmctld -D &>"$home/slurmctld.log" &
    slurm_pids+=($!)
    slurmd -D &>"$home/slurmd.log" &
    slurm_pids+=($!)
    await node_is_idle || { tail "$home"/*.log >&2 && exit 1; }
}

node_is_idle() { [[ $(sinfo --noheader --partition=cpu --format=%t 2>/dev/null) == idle ]]; }

# await COMMAND...: until it succeeds, giving up after two minutes.
await() {
    local deadline=$((SECONDS + 120))
    until "$@"; do
        ((SECONDS < deadline)) || return 1
        sleep 0.3
    done
}
