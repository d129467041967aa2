#!/usr/bin/env bash
# cluster.sh [ROWS [RUNS]]: cellfs beside HBase's own clients on one local cluster, on HDFS; then a data directory
# beside a standalone HBase, through HappyBase. The JVMs have their normal settings. The two sides take turns, after a
# run that warms both up and is not counted.
# shellcheck source=tests/bench/lib.bash
source "$(dirname "$0")/lib.bash"

here=$(dirname "$(realpath "$0")")
tool=$here/../../tools/cluster.sh
rows=${1:-300000}
runs=${2:-3}
calls=$((rows / 30))
mnt=$work/mnt
export CLUSTER_DIR=$work/cluster CLUSTER_PORT=${PORT:-19200}
trap 'unmount; "$tool" down; rm -rf --one-file-system "$work"' EXIT

ask() { timeout 600 "$cellfs" shell "$mnt" -c "$1" >/dev/null; }
status() { timeout 60 awk -v name="$1" "\$1 == name { print \$2 }" "$mnt/.status"; }
quotient() { awk "BEGIN { print ($1) / $2 }"; }

# record_lines SIDE: takes lines of a name, a wall time and perhaps a CPU time, up to "done".
record_lines() {
    local name wall cpu
    while read -r name wall cpu && [[ $name != "done" ]]; do
        record "$1-$name" "$wall"
        [[ -z $cpu ]] || record "$1-$name-cpu" "$cpu"
    done
}

# repeat FUNCTION...: the figures of the first run are dropped.
repeat() {
    local run step
    for ((run = 0; run <= runs; run++)); do
        for step; do "$step"; done
        ((run > 0)) || rm "$work"/*.figures
    done
}

# ---- On a cluster ----

# per_row NAME COMMAND...: records its wall time for each row, and the CPU time of it and of the daemon.
per_row() {
    local before after user system TIMEFORMAT='%3U %3S'
    before=$(daemon_ticks)
    { time timed "cellfs-$1" "$rows" "${@:2}" 2>&3; } 3>&2 2>"$work/times"
    after=$(daemon_ticks)
    read -r user system <"$work/times"
    record "cellfs-$1-cpu" "$(quotient "($user + $system + ($after - $before) / $(getconf CLK_TCK)) * 1e6" "$rows")"
}

daemon_ticks() { awk '{ print $14 + $15 }' "/proc/$(status pid)/stat"; }

new_table() { ask "create '$1', 'cf', SPLITS => ['k$(printf %09d $((rows / 2)))']"; }
drop_table() { ask "disable '$1'; drop '$1'"; }

measure_calls() {
    new_table ours
    "$programs/cluster_calls" "$address" default:ours "$calls" | record_lines cellfs
    new_table theirs
    echo "calls theirs $calls" >&"$to_java"
    record_lines peer <&"$from_java"
}

# timed_read NAME COMMAND...: it must print the cell that measure_calls wrote.
timed_read() {
    timed "$1" 1000 "${@:2}"
    grep -q "small cell" "$work/result"
}

measure_starts() {
    local cell=$mnt/default/ours/k000000000/cf:a before
    unmount
    # shellcheck disable=SC2016
    timed_read cellfs-first sh -c '"$0" mount "$1" "$2" -o writable && cat "$3"' "$cellfs" "$address" "$mnt" "$cell"
    timed peer-first 1000 "$tool" java JavaClient ours
    timed_read cellfs-cat cat "$cell"
    timed_read cellfs-shell "$cellfs" shell "$mnt" -c "get 'ours', 'k000000000'"
    echo "get 'ours', 'k000000000'; exit" >"$work/get.rb"
    timed_read peer-shell "$tool" shell -n "$work/get.rb"
    before=$(status cluster_calls_total)
    timeout 60 cat "$cell" >/dev/null
    record cellfs-calls $(($(status cluster_calls_total) - before - 1)) # asking takes one
    drop_table ours
    drop_table theirs
}

measure_bulk() {
    local table=$mnt/default/ours
    new_table ours
    per_row import "$cellfs" import "$table" "$work/rows.csv"
    per_row export cat "$table/.scan/columns=cf:a,cf:b,cf:c,cf:d,cf:e/rows.csv"
    cmp "$work/result" "$work/rows.csv" >&2
    per_row count cat "$table/.scan/count"
    [[ $(<"$work/result") == "$rows" ]]
    drop_table ours
    new_table theirs
    echo "bulk theirs $work/rows.csv $work/result" >&"$to_java"
    record_lines peer <&"$from_java"
    tail -n +2 "$work/rows.csv" | cmp "$work/result" - >&2
    drop_table theirs
}

# compare WORK UNIT NAME PEER [PEER'S NAME]
compare() { printf '%s\t%s\t%s\t%s\t%s\n' "$1" "$2" "$(median "cellfs-$3")" "$4" "$(median "peer-${5:-$3}")"; }

on_a_cluster() {
    local name
    awk -v rows="$rows" 'BEGIN {
        print "row,cf:a,cf:b,cf:c,cf:d,cf:e"
        for (i = 0; i < rows; i++) printf "k%09d,%d,city%d,user%d@example.org,name%d,%d.%02d\n", i, i % 70, i % 300, i, i % 5000, i % 997, i % 100
    }' >"$work/rows.csv"
    address=$("$tool" up --hdfs)
    timeout 60 "$cellfs" mount "$address" "$mnt" -o writable
    # Compiled beforehand, into the directory of settings that is on the class path, so that its start is timed fairly.
    "$tool" java com.sun.tools.javac.Main -proc:none -d "$CLUSTER_DIR/conf" "$here/JavaClient.java" 2>"$work/messages"
    coproc java { exec "$tool" java JavaClient 2>"$work/java.log"; }
    exec {to_java}>&"${java[1]}" {from_java}<&"${java[0]}"
    local client=$!
    repeat measure_calls measure_starts measure_bulk
    kill "$client"
    unmount
    "$tool" down

    compare "on a cluster: cat of a cell" ms cat "HBase's shell" shell
    compare "on a cluster: cellfs shell -c" ms shell "HBase's shell"
    compare "mounting a cluster and reading a first cell" ms first "Java client"
    for name in get put; do
        compare "$name through store.h" us "$name" "Java client"
        compare "$name through store.h, client CPU" us "$name-cpu" "Java client"
    done
    for name in import export count; do
        compare "on a cluster: $name of $rows rows" "us a row" "$name" "Java client"
        compare "on a cluster: $name, client CPU" "us a row" "$name-cpu" "Java client"
    done
    printf 'cat of a cell\tcalls to the cluster\t%s\ttarget\t3\n' "$(median cellfs-calls)"
}

# ---- A data directory beside HBase on one machine ----

measure_happybase() {
    local load=("$here/../interop/python.sh" "$here/happybase_load.py") port=$((CLUSTER_PORT + 28))
    rm -rf "$work/data"
    timed cellfs-start 1000 "$cellfs" mount "$work/data" "$mnt" -o "thrift=$port"
    record cellfs-idle "$(daemon_memory VmRSS)"
    "${load[@]}" "$port" happy $((rows / 3)) | record_lines cellfs
    unmount
    "${load[@]}" $((CLUSTER_PORT + 9)) happy $((rows / 3)) | record_lines peer
}

# HBase's start and its memory are taken once, and without its gateway.
on_one_machine() {
    local name start=${EPOCHREALTIME/./} took idle
    "$tool" up --standalone >/dev/null
    took=$((${EPOCHREALTIME/./} - start))
    idle=$(awk '$1 == "VmRSS:" { print $2 / 1024 }' "/proc/$("$tool" pid master1)/status")
    "$tool" start thrift
    repeat measure_happybase
    record peer-start "${took}e-3"
    record peer-idle "$idle"

    for name in put get; do compare "HappyBase $name" us "$name" "standalone HBase"; done
    for name in batch scan filtered; do compare "HappyBase $name" "us a row" "$name" "standalone HBase"; done
    compare "start-up of a data directory" ms start "standalone HBase"
    compare "idle memory of a data directory" MiB idle "standalone HBase"
}

on_a_cluster
on_one_machine
