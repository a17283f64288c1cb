#!/usr/bin/env bash
# Usage: slurm_train.sh PARTITION JOB_NAME CONFIG WORK_DIR [flags of `steadytrack train`]
# GPUS is the number of tasks. GPUS_PER_NODE, CPUS_PER_TASK and SRUN_ARGS shape the job.
set -euo pipefail

# shellcheck disable=SC2086  # SRUN_ARGS holds several flags.
exec srun --partition="$1" --job-name="$2" --ntasks="${GPUS:-4}" \
    --gres="gpu:${GPUS_PER_NODE:-4}" --ntasks-per-node="${GPUS_PER_NODE:-4}" \
    --cpus-per-task="${CPUS_PER_TASK:-5}" --kill-on-bad-exit=1 ${SRUN_ARGS:-} \
    "${PYTHON:-python}" -u "$(dirname "$0")/train.py" "$3" --work-dir="$4" --launcher slurm "${@:5}"
