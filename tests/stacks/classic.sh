#!/usr/bin/env bash
# Installs the package into conda-forge's compiled stack, checks that the stack is as it was, and
# runs the tests that touch torch, NumPy and the MM libraries there.
set -euo pipefail
cd "$(dirname "$0")/../.."

prefix=${CLASSIC_PREFIX:-$PWD/.venv-classic}
python=$prefix/bin/python
if [[ ! -x $python ]]; then
    micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
        python=3.10 'mmcv=2.1.0=cpu*' mmdet torchvision pip
fi

stack() {
    "$python" -c 'import mmcv._ext as ops, numpy, torch
print(torch.__version__, numpy.__version__, ops.__file__)'
}
before=$(stack)
"$python" -m pip install --quiet . hypothesis pytest pytest-xdist
after=$(stack)
echo "torch, NumPy and ops: $after"
[[ $before == "$after" && $after == 2.1.*" 1."*.so ]]

OMP_NUM_THREADS=1 "$python" -m pytest -n 2 --dist loadfile tests/mm/engine tests/runtimes/test_runtimes.py \
    tests/media/test_sources.py tests/crtrack/test_assigner.py tests/consistencytrack/test_model.py -k "not hugging_face" "$@"
