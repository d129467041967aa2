#!/usr/bin/env bash
# Runs pytest here, with the clients of requirements.txt.
# usage: CELLFS=PROGRAM run.sh [PYTEST_ARGUMENT...]
set -euo pipefail

here=$(dirname "$(realpath "$0")")
CELLFS=$(realpath "${CELLFS:-$here/../../build/tools/cellfs}")
export CELLFS

cd "$here"
exec ./python.sh -m pytest -p no:cacheprovider -q -rfEs "$@"
