# shellcheck shell=bash disable=SC2034
# What the tests that are about clusters share, beyond tests/mount/helpers.bash. Each test has a table of its
# own, named NAME, so none waits for the tables of another to be dropped.

: "${BATS_TEST_TIMEOUT:=600}"
# shellcheck source=tests/mount/helpers.bash
source "$BATS_TEST_DIRNAME/../mount/helpers.bash"

STORE_OPTIONS=(-o writable)
store_address() { echo "$CELLFS_CLUSTER"; }

name_table() {
    prepare_paths
    NAME=t$BATS_TEST_NUMBER-$RANDOM$RANDOM
    TABLE=$MNT/default/$NAME
    ROW=$TABLE/r
    OTHER=$WORK/other
    OTHER_TABLE=$OTHER/default/$NAME
    OTHER_ROW=$OTHER_TABLE/r
}

setup() {
    name_table
    mount_store
    ctl "$MNT" "create '$NAME', {NAME => 'cf', VERSIONS => 10}, {NAME => 'two', VERSIONS => 2}, 'one'"
    mkdir "$ROW"
}

# mount_other [ARGUMENT...]: a second mount of the cluster, on OTHER.
mount_other() { timeout 60 "$CELLFS" mount "$CELLFS_CLUSTER" "$OTHER" "$@"; }

# refused PART ADDRESS [ARGUMENT...]: the mount fails within seconds, with PART in its message.
refused() { assert_fails "$1" timeout 20 "$CELLFS" mount "$2" "$OTHER" "${@:3}"; }

# values CELL: those of its versions, newest first.
values() {
    local timestamp
    for timestamp in $(attribute versions "$1"); do
        attribute "version.$timestamp" "$1" | tr -d '\n'
        echo
    done | paste -sd' '
}

# holds CELL VALUES
holds() { [[ $(values "$1") == "$2" ]]; }

# calls_of COMMAND...: how many calls the mount makes to the cluster meanwhile. Asking takes one.
calls_of() {
    local before
    before=$(status_value cluster_calls_total)
    "$@" >/dev/null
    echo $(($(status_value cluster_calls_total) - before - 1))
}

# received_by COMMAND...: how many KiB the mount gets from the cluster meanwhile.
received_by() {
    local before
    before=$(status_value cluster_received_bytes_total)
    "$@" >/dev/null || return
    echo $((($(status_value cluster_received_bytes_total) - before) / 1024))
}

# regions FIELD: that field of TABLE/.regions.
regions() { tail -n +2 "$TABLE/.regions" | cut -f "$1"; }

cluster() { "$CELLFS_CLUSTER_TOOL" "$@"; }

# peer COMMAND...: HBase's own Java client. Peer.java lists the commands.
peer() { printf '%s\n' "$@" | cluster java "$BATS_TEST_DIRNAME/Peer.java" 2>"$WORK/peer.log"; }
