#!/usr/bin/env bats
# Tables under a quota. HBase 2.4 and 2.5 never admit a batch that exceeds a quota of requests. HBase 2.6 does, but
# it never admits one that exceeds a quota of write capacity units.
load helpers

# throttled READ|WRITE COMMAND...: allows about 200 such actions a second. It repeats the command, which must
# succeed each time, until a server has learnt of the quota and enforced it.
throttled() {
    if [[ $1 == READ ]] || grep -q 'version="2\.[45]\.' "$CLUSTER_DIR/options"; then
        peer "throttle $NAME $1_NUMBER 200"
    else
        # A server reckons with 100 bytes for a write, and a unit is 1 KiB.
        peer "throttle $NAME WRITE_CAPACITY_UNIT 20"
    fi
    mount_other "${STORE_OPTIONS[@]}" -o timeout=60s
    until grep -qs "Throttling.*$NAME" "$CLUSTER_DIR"/logs/server?; do "${@:2}"; done
}

@test "an import larger than a write quota goes through in smaller batches" {
    { echo row,one:v && seq -f k%04g,v 600; } >"$WORK/rows.csv"
    throttled WRITE "$CELLFS" import "$OTHER_TABLE" "$WORK/rows.csv"
    assert_equal "$(cat "$TABLE/.scan/count")" 600
}

@test "a series of puts goes through under a read quota" {
    seq -f 'put k%04g one:v v' 128 >"$WORK/puts"
    throttled READ cp "$WORK/puts" "$OTHER_TABLE/.ctl"
    assert_equal "$(cat "$TABLE/.scan/count")" 128
}

@test "a table over its space quota refuses writes at open, and lets cells be deleted" {
    ctl "$TABLE" "put r, cf:a, v" "put r, cf:b, v" flush
    peer "fill $NAME"
    is_full() { ! put "$ROW/cf:b" w 2>/dev/null; }
    wait_until is_full
    assert_fails "quota" put "$ROW/cf:c" v
    # A new mount has yet to read the cluster's clock, which takes a write.
    mount_other "${STORE_OPTIONS[@]}"
    rm "$OTHER_ROW/cf:a"
    is_gone "$ROW/cf:a"
}
