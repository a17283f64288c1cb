#!/usr/bin/env bash
# Usage: slurm_test.sh PARTITION JOB_NAME CONFIG CHECKPOINT [flags of `steadytrack test`]
# GPUS is the number of tasks. GPUS_PER_NODE, CPUS_PER_TASK and SRUN_ARGS shape the job.
set -euo pipefail

# shellcheck disable=SC2086  # SRUN_ARGS holds several flags.
exec srun --partition="$1" --job-name="$2" --ntasks="${GPUS:-4}" \
    --gres="gpu:${GPUS_PER_NODE:-4}" --ntasks-per-node="${GPUS_PER_NODE:-4}" \
    --cpus-per-task="${CPUS_PER_TASK:-5}" --kill-on-bad-exit=1 ${SRUN_ARGS:-} \
    "${PYTHON:-python}" -u "$(dirname "$0")/test.py" "$3" "$4" --launcher slurm "${@:5}"
