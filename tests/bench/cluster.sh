#!/usr/bin/env bash
# cluster.sh [ROWS [RUNS]]: cellfs beside HBase's own clients on one local cluster, on HDFS and with the JVM's
# normal settings; then a data directory beside that cluster, through HappyBase. The two sides take turns, after a
# run that warms both up and is not counted.
# Prints a tab-separated line for each measurement: work, unit, cellfs median, peer, peer median.
set -euo pipefail
export LC_ALL=C

here=$(dirname "$(realpath "$0")")
if [[ -z ${CELLFS_CLUSTER_TOOL:-} ]]; then
    exec "$here/../cluster/with-cluster.sh" --hdfs --thrift -- "$0" "$@"
fi
rows=${1:-500000}
runs=${2:-5}
calls=$((rows / 25))
cellfs=${CELLFS:-$here/../../build/tools/cellfs}
work=$(mktemp -d)
mnt=$work/mnt
gateway_port=$((CLUSTER_PORT + 9))
own_port=$((CLUSTER_PORT + 28))

unmount() { ! mountpoint -q "$1" || timeout 120 "$cellfs" unmount "$1"; }
trap 'small_cluster down; unmount "$mnt"; unmount "$work/second"; rm -rf --one-file-system "$work"' EXIT

cluster() { "$CELLFS_CLUSTER_TOOL" "$@"; }
small_cluster() { CLUSTER_DIR=$work/small CLUSTER_PORT=$((CLUSTER_PORT + 14)) cluster "$@"; }
ask() { timeout 600 "$cellfs" shell "$mnt" -c "$1" >/dev/null; }
status() { awk -v name="$2" '$1 == name { print $2 }' "$1/.status"; }
microseconds() { echo "${EPOCHREALTIME/./}"; }

# record NAME EXPRESSION
record() { ((run == 0)) || awk "BEGIN { print $2 }" >>"$work/$1.figures"; }

# record_lines SIDE: takes lines of a name, a wall time and perhaps a CPU time, up to "done".
record_lines() {
    local name wall cpu
    while read -r name wall cpu && [[ $name != "done" ]]; do
        record "$1-$name" "$wall"
        [[ -z $cpu ]] || record "$1-$name-cpu" "$cpu"
    done
}

# timed NAME COMMAND...: records its milliseconds.
timed() {
    local start=${EPOCHREALTIME/./}
    "${@:2}" >"$work/result" 2>"$work/messages" || { cat "$work/messages" >&2 && exit 1; }
    record "$1" "(${EPOCHREALTIME/./} - $start) / 1000"
}

# Microseconds of CPU so far, of the daemon and of this script's finished children.
cpu_used() {
    awk -v tick="$(getconf CLK_TCK)" 'FNR == NR { sum = $14 + $15; next } { print (sum + $16 + $17) * 1e6 / tick }' \
        OFMT=%.0f "/proc/$daemon/stat" "/proc/$$/stat"
}

# per_row NAME COMMAND...: records its wall and CPU time for each row.
per_row() {
    local cpu start
    cpu=$(cpu_used)
    start=$(microseconds)
    timeout 900 "${@:2}" >"$work/result" 2>"$work/messages" || { cat "$work/messages" >&2 && exit 1; }
    record "cellfs-$1" "($(microseconds) - $start) / $rows"
    record "cellfs-$1-cpu" "($(cpu_used) - $cpu) / $rows"
}

new_table() { ask "create '$1', 'cf', SPLITS => ['k$(printf %09d $((rows / 2)))']"; }
drop_table() { ask "disable '$1'; drop '$1'"; }

measure_calls() {
    new_table ours
    "$(dirname "$cellfs")/../tests/bench/cluster_calls" "$CELLFS_CLUSTER" default:ours "$calls" | record_lines cellfs
    new_table theirs
    echo "calls theirs $calls" >&"$to_java"
    record_lines peer <&"$from_java"
}

mount_and_read() {
    "$cellfs" mount "$CELLFS_CLUSTER" "$work/second" && cat "$work/second/default/ours/k000000000/cf:a"
}

measure_starts() {
    local cell=$mnt/default/ours/k000000000/cf:a before
    echo "get 'ours', 'k000000000'; exit" >"$work/get.rb"
    timed cellfs-cat cat "$cell"
    timed cellfs-shell "$cellfs" shell "$mnt" -c "get 'ours', 'k000000000'"
    timed peer-shell cluster shell -n "$work/get.rb"
    grep -q "small cell" "$work/result"
    timed cellfs-first mount_and_read
    unmount "$work/second"
    timed peer-first cluster java JavaClient ours
    before=$(status "$mnt" cluster_calls_total)
    cat "$cell" >/dev/null
    record cellfs-calls "$(status "$mnt" cluster_calls_total) - $before - 1" # asking takes one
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

resident_mib() { awk '$1 == "VmRSS:" { sum += $2 } END { print sum / 1024 }' "$@"; }

measure_happybase() {
    local load=("$here/../interop/python.sh" "$here/happybase_load.py")
    rm -rf "$work/data"
    timed cellfs-start "$cellfs" mount "$work/data" "$work/second" -o "thrift=$own_port"
    record cellfs-idle "$(resident_mib "/proc/$(status "$work/second" pid)/status")"
    "${load[@]}" "$own_port" happy $((rows / 5)) | record_lines cellfs-happy
    unmount "$work/second"
    "${load[@]}" "$gateway_port" happy $((rows / 5)) | record_lines peer-happy
}

# The least that HBase needs: a cluster without HDFS.
measure_hbase_start() {
    local node files=()
    timed peer-start small_cluster up
    for node in zookeeper1 master1 server1; do files+=("/proc/$(small_cluster pid $node)/status"); done
    record peer-idle "$(resident_mib "${files[@]}")"
    small_cluster down
}

median() { sort -g "$work/$1.figures" | awk '{ figure[NR] = $1 } END { printf "%.2f", figure[int((NR + 1) / 2)] }'; }

# report WORK UNIT NAME PEER [PEER_NAME]
report() { printf '%s\t%s\t%s\t%s\t%s\n' "$1" "$2" "$(median "cellfs-$3")" "$4" "$(median "peer-${5:-$3}")"; }

awk -v rows="$rows" 'BEGIN {
    print "row,cf:a,cf:b,cf:c,cf:d,cf:e"
    for (i = 0; i < rows; i++) printf "k%09d,%d,city%d,user%d@example.org,name%d,%d.%02d\n", i, i % 70, i % 300, i, i % 5000, i % 997, i % 100
}' >"$work/rows.csv"
timeout 60 "$cellfs" mount "$CELLFS_CLUSTER" "$mnt" -o writable
daemon=$(status "$mnt" pid)
# Compiled beforehand, into the directory of settings that is on the class path, so that its start is timed fairly.
cluster java com.sun.tools.javac.Main -proc:none -d "$CLUSTER_DIR/conf" "$here/JavaClient.java" 2>"$work/messages"
coproc java { cluster java JavaClient 2>"$work/java.log"; }
exec {to_java}>&"${java[1]}" {from_java}<&"${java[0]}"

for ((run = 0; run <= runs; run++)); do
    measure_calls
    measure_starts
    measure_bulk
    measure_happybase
    ((run != 1)) || measure_hbase_start
done

report "on a cluster: cat of a cell" ms cat "HBase's shell" shell
report "on a cluster: cellfs shell -c" ms shell "HBase's shell"
report "mounting a cluster and reading a first cell" ms first "Java client"
for name in get put; do
    report "$name through store.h" us "$name" "Java client"
    report "$name through store.h, client CPU" us "$name-cpu" "Java client"
done
for name in import export count; do
    report "on a cluster: $name of $rows rows" "us a row" "$name" "Java client"
    report "on a cluster: $name, client CPU" "us a row" "$name-cpu" "Java client"
done
printf 'cat of a cell\tcalls to the cluster\t%s\ttarget\t3\n' "$(median cellfs-calls)"
for name in put get; do report "HappyBase $name" us "happy-$name" "HBase's gateway"; done
for name in batch scan filtered; do report "HappyBase $name" "us a row" "happy-$name" "HBase's gateway"; done
report "start-up of a data directory" ms start "HBase without HDFS"
report "idle memory of a data directory" MiB idle "ZooKeeper, a master and one server"
