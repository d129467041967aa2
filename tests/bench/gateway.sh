#!/usr/bin/env bash
# gateway.sh [ROWS [RUNS]]: the Thrift gateway's speed on one connection, beside its targets.
# shellcheck source=tests/bench/lib.bash
source "$(dirname "$0")/lib.bash"

rows=${1:-100000}
runs=${2:-5}
port=${PORT:-19090}

# measure WORK TITLE UNIT TARGET
measure() {
    for ((run = 0; run < runs; run++)); do
        timeout 600 "$programs/thrift_load" "$port" "$1" "$rows" >>"$work/$1.figures"
    done
    printf '%s\t%s\t%s\ttarget\t%s\n' "$2" "$3" "$(median "$1")" "$4"
}

timeout 60 "$cellfs" mount "$work/data" "$work/mnt" -o "thrift=$port"
timeout 60 "$cellfs" shell "$work/mnt" -c "create 'load', 'f'" >/dev/null

measure batch-put "thrift batched put" cells/s 1000000
measure batch-get "thrift batched get" cells/s 1000000
measure scan "thrift scan" cells/s 1000000
measure get "thrift single get" calls/s 30000
measure put "thrift single put" calls/s 30000
