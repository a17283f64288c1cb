#!/usr/bin/env bash
# Usage: sbatch --partition=NAME preemptible_train.sbatch CONFIG WORK_DIR [flags of `steadytrack train`]
# WORK_DIR must be on a file system that all nodes share.
#SBATCH --job-name=steadytrack
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=2
#SBATCH --gres=gpu:2
#SBATCH --cpus-per-task=5
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail

# Jobs that share a node must not share a port.
export MASTER_PORT=$((20000 + SLURM_JOB_ID % 10000))
export PYTHONUNBUFFERED=1

# A requeued job runs this script again. --resume starts afresh only if there is no checkpoint yet.
srun --kill-on-bad-exit=1 --cpus-per-task="$SLURM_CPUS_PER_TASK" \
    steadytrack train "$1" --work-dir="$2" --launcher slurm --resume "${@:3}"
