#!/usr/bin/env bats
# A large import and export on HDFS, with a region server killed during each. CELLFS_ROWS sets the size.
load helpers

# shellcheck disable=SC2034
BATS_TEST_TIMEOUT=7200
ROWS=${CELLFS_ROWS:-10000000}

has_servers() { [[ $(status_value live_servers) == "$1" ]]; }
patiently() { until "$@"; do sleep 0.05; done; }

# lose_server NUMBER COMMAND...: kills it, runs the command, and brings it back.
lose_server() {
    cluster kill "server$1"
    cluster expire "server$1"
    "${@:2}"
    patiently has_servers 1
    cluster start "server$1"
    patiently has_servers 2
}

server_of_last_region() { echo $(($(tail -n 1 "$TABLE/.regions" | cut -d: -f 2) - CLUSTER_PORT - 4)); }

@test "the same bytes come back, though a server died during the import and another during the export" {
    local job server scan
    ctl "$MNT" "disable '$NAME'" "drop '$NAME'" \
        "create '$NAME', 'cf', SPLITS => [$(seq -f "'k%09.0f'" $((ROWS / 4)) $((ROWS / 4)) $((ROWS - 1)) | paste -sd,)]"
    awk -v rows="$ROWS" 'BEGIN { print "row,cf:a,cf:b"; for (i = 0; i < rows; i++) printf "k%09d,%d,user%d\n", i, i % 997, i }' \
        >"$WORK/rows.csv"

    server=$(server_of_last_region)
    "$CELLFS" import "$TABLE" "$WORK/rows.csv" &
    job=$!
    has_rows() { [[ -d $TABLE/k000000000 ]] || ! kill -0 $job; }
    patiently has_rows
    kill -0 $job
    lose_server "$server" wait $job

    exec {scan}<"$TABLE/.scan/columns=cf:a,cf:b/rows.csv"
    dd bs=64K count=1 iflag=fullblock status=none <&"$scan" >"$WORK/read.csv"
    read_rest() {
        cat <&"$scan" >>"$WORK/read.csv"
        exec {scan}<&-
    }
    lose_server "$(server_of_last_region)" read_rest
    cmp "$WORK/rows.csv" "$WORK/read.csv"
    assert_equal "$(cat "$TABLE/.scan/count")" "$ROWS"
}
