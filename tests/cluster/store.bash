# shellcheck shell=bash disable=SC2034
# Makes the tests of tests/mount run on the cluster of with-cluster.sh. CELLFS_TEST_STORE names this file.

STORE_OPTIONS=(-o writable)

# Removes all that an earlier test left.
empty_cluster() {
    local point=$BATS_TEST_TMPDIR/janitor entry name drops=()
    timeout 60 "$CELLFS" mount "$CELLFS_CLUSTER" "$point" "${STORE_OPTIONS[@]}"
    for entry in "$point"/*/*; do
        name=${entry#"$point"/}
        [[ -d $entry && $name != hbase/* ]] || continue
        ctl "$point" "disable '${name/\//:}'" "drop '${name/\//:}'" &
        drops+=($!)
    done
    for name in $(ctl "$point" list_snapshots | awk '/^ / { print $1 }'); do
        ctl "$point" "delete_snapshot '$name'"
    done
    ((${#drops[@]} == 0)) || wait "${drops[@]}"
    for entry in "$point"/*; do
        [[ $entry == */default || $entry == */hbase ]] || rmdir "$entry"
    done
    timeout 60 "$CELLFS" unmount "$point"
}

store_address() {
    empty_cluster >/dev/null
    echo "$CELLFS_CLUSTER"
}
