# shellcheck shell=bash disable=SC2034
# What the tests that are about clusters share, beyond tests/mount/helpers.bash. Each test has a table of its
# own, named NAME, so none waits for the tables of another to be dropped.

: "${BATS_TEST_TIMEOUT:=600}"
# shellcheck source=tests/mount/helpers.bash
source "$BATS_TEST_DIRNAME/../mount/helpers.bash"

# The tests act as the cluster's administrator, and show what the cluster asks for.
CREDENTIALS=()
if [[ -e $CLUSTER_DIR/ca.pem ]]; then
    CREDENTIALS+=(-o "ca=$CLUSTER_DIR/ca.pem,cert=$CLUSTER_DIR/client.crt,key=$CLUSTER_DIR/client.key")
fi
if [[ -e $CLUSTER_DIR/krb5.conf ]]; then
    CREDENTIALS+=(-o "principal=admin,keytab=$CLUSTER_DIR/admin.keytab")
fi
STORE_OPTIONS=(-o writable "${CREDENTIALS[@]}")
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

# peer COMMAND...: runs the commands of Peer.java in HBase's own Java client, and prints what they print. Java
# starts slowly, so one process serves all the tests of a file.
peer() {
    local command line pipes=$BATS_FILE_TMPDIR/peer
    if [[ ! -e $pipes.pid ]]; then
        mkfifo "$pipes".{in,out}
        # The pipes are opened before the fork, or a command could be written while nobody holds them open.
        {
            (
                close_inherited_files
                exec "$CELLFS_CLUSTER_TOOL" java "$BATS_TEST_DIRNAME/Peer.java"
            ) <&0 &
        } <>"$pipes.in" 1<>"$pipes.out" 2>"$pipes.log"
        echo $! >"$pipes.pid"
        disown $!
    fi
    for command; do
        echo "$command" 1<>"$pipes.in"
        while read -r -t 200 line && [[ $line == '> '* ]]; do echo "${line#> }"; done <>"$pipes.out"
        [[ $line == "done" ]] || { echo "peer: $command: $line" && tail "$pipes.log" && return 1; } >&2
    done
}

close_inherited_files() {
    local fd
    for fd in "/proc/$BASHPID/fd"/*; do
        fd=${fd##*/}
        ((fd <= 2 || fd == 255)) || exec {fd}>&-
    done
}

teardown_file() { [[ ! -e $BATS_FILE_TMPDIR/peer.pid ]] || kill "$(<"$BATS_FILE_TMPDIR/peer.pid")"; }

# site NAME=VALUE...: prints an hbase-site.xml.
site() {
    local pair
    echo '<configuration>'
    for pair; do echo "<property><name>${pair%%=*}</name><value>${pair#*=}</value></property>"; done
    echo '</configuration>'
}
