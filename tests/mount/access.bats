#!/usr/bin/env bats
# Who may do what. These tests act as several users, so they need root.
# shellcheck disable=SC2016

load helpers

OWNER=61001 MEMBER=61002 STRANGER=61003 GROUP=61000

setup() {
    prepare_paths
    ((EUID == 0)) || skip "only root can act as other users"
    chmod a+x "$BATS_RUN_TMPDIR"
}

# as USER COMMAND...
as() {
    local groups=(--clear-groups)
    (($1 != MEMBER)) || groups=(--groups "$GROUP")
    setpriv --reuid "$1" --regid "$1" "${groups[@]}" "${@:2}"
}

# write_as USER TEXT PATH
write_as() { as "$1" bash -c 'echo "$1" >"$2"' - "$2" "$3"; }

mount_sample() {
    mount_store "$@"
    mkdir -p "$ROW"
    echo v >"$ROW/cf:c"
}

@test "by default only the mounter has access" {
    mount_sample
    assert_fails denied as $STRANGER cat "$ROW/cf:c"
    assert_fails denied write_as $STRANGER list "$MNT/.ctl"
}

@test "with allow_other, who may not write cells may ask, but change nothing" {
    mount_sample -o allow_other,uid=$OWNER,gid=$GROUP
    for user in $MEMBER $STRANGER; do
        assert_equal "$(as "$user" cat "$ROW/cf:c" "$TABLE/.scan/count" | paste -sd' ')" "v 1"
        assert_contains "$(as "$user" bash -c 'exec 5<>"$0"; echo list >&5; cat <&5' "$MNT/.ctl")" TABLE
        assert_fails denied write_as "$user" truncate "$TABLE/.ctl"
        assert_fails denied write_as "$user" w "$ROW/cf:c"
        assert_fails denied write_as "$user" w "$ROW/.versions/cf:c/1"
        assert_fails denied write_as "$user" '{"cf:c": "w"}' "$ROW/.json"
        assert_fails denied write_as "$user" row "$TABLE/.import/a.csv"
        assert_fails denied as "$user" setfattr -n user.cf.versions -v 1 "$TABLE"
        assert_fails denied as "$user" rm -f "$ROW/cf:c"
    done
    write_as $OWNER "put r cf:c w" "$TABLE/.ctl"
    assert_equal "$(cat "$ROW/cf:c") $(stat -c %u:%g "$ROW/cf:c")" "w $OWNER:$GROUP"
}

@test "umask lets a group write, and shuts others out" {
    mount_sample -o allow_other,gid=$GROUP,umask=007
    write_as $MEMBER "put r cf:d 1" "$TABLE/.ctl"
    write_as $MEMBER 2 "$ROW/cf:c"
    assert_equal "$(cat "$ROW/cf:d" "$ROW/cf:c")" 12
    assert_fails denied as $STRANGER cat "$MNT/.ctl"
}

@test "an ordinary user mounts and unmounts through fusermount3" {
    # A user needs an account, and a /dev/fuse that is open to all, which the test has in a namespace of its own.
    cp "$CELLFS" "$WORK/cellfs"
    chown nobody "$WORK"
    cat >"$WORK/script" <<'END'
./cellfs mount data mnt
trap './cellfs unmount mnt' EXIT
mkdir -p mnt/default/t/r
echo kept >mnt/default/t/r/cf:c
sh -c 'printf half; kill -9 $$' >mnt/default/t/r/cf:c || true
perl -e 'syswrite STDOUT, "exited\n"' >mnt/default/t/r/cf:d
kill -9 "$(awk '$1 == "pid" { print $2 }' mnt/.status)"
./cellfs mount data mnt
cat mnt/default/t/r/cf:[cd]
./cellfs unmount mnt 5<mnt/default/t/r/cf:c 2>&1 | grep -o 'stays mounted'
./cellfs unmount mnt
trap - EXIT
ls -A mnt
END
    cd "$WORK"
    run -0 --separate-stderr timeout 60 unshare --mount sh -ec '
        mkdir devices; mount -t tmpfs none devices; mknod -m 666 devices/fuse c 10 229; mount --bind devices/fuse /dev/fuse
        exec setpriv --reuid nobody --regid nogroup --clear-groups bash -e script'
    assert_equal "$output" $'kept\nexited\nstays mounted'
}

# What a change of any kind would show in.
fingerprint() {
    ctl "$MNT" list list_namespace list_snapshots "describe 't'"
    cat "$TABLE/.scan/cells.tsv" "$TABLE/.regions"
    find "$TABLE"
}

# try_changes USER REFUSAL: each way to change something must fail.
try_changes() {
    local attempt command
    for attempt in 'echo w >r/cf:c' 'echo w >>r/cf:c' 'echo w 1<>r/cf:c' ': >r/cf:new' 'truncate -s 0 r/cf:c' \
        'flock r/cf:new true' 'echo w >r/.new' 'mv r/cf:c r/cf:d' 'mv r s' 'mv ../t ../u' 'rm -f r/cf:c' \
        'rm -f r/.versions/cf:c/*' 'mkdir s' 'mkdir ../u' 'mkdir ../../space' 'rmdir ../empty' \
        'setfattr -n user.ttl -v 1 r/cf:c' 'setfattr -n user.ttl -v 1 r' 'setfattr -x user.ttl r/cf:c' \
        'setfattr -n user.version.1 -v w r/cf:c' 'setfattr -n user.cf.ttl -v 1 .' \
        'echo {} >r/.json' 'echo row >.import/key=row/a.csv'; do
        assert_fails "$2" as "$1" bash -c "cd '$TABLE' && $attempt"
    done
    for command in "put t r cf:c w" "append t r cf:c w" "incr t r cf:n" "add t r cf:n" "delete t r cf:c" \
        "deleteall t r" "check_and_put t r cf:c v w" "check_and_delete t r cf:c v" "create u cf" "disable t" \
        "enable t" "drop empty" "truncate t" "truncate_preserve t" "alter t other" "clone_table_schema t u" \
        "create_namespace space" "drop_namespace spare" "flush t" "compact t" "major_compact t" "split t k" \
        "snapshot t new" "clone_snapshot old u" "restore_snapshot old" "delete_snapshot old"; do
        assert_fails "$2" write_as "$1" "$command" "$MNT/.ctl"
    done
}

mount_more() {
    mount_sample "$@"
    ctl "$MNT" "create empty cf" "disable empty" "create_namespace spare" "snapshot t old"
}

# bats test_tags=directory
@test "without write permission no file, attribute or command changes anything" {
    mount_more -o allow_other
    before=$(fingerprint)
    try_changes $STRANGER denied
    assert_equal "$(fingerprint)" "$before"
}

# bats test_tags=directory
@test "a read-only mount changes no byte of the data directory, even after a crash" {
    mount_more
    echo logged >"$ROW/cf:d"
    kill -9 "$DAEMON_PID"
    files() { find "$DATA" -printf '%p %T@\n' -type f -exec sha256sum {} \; | sort; }
    flock "$DATA" true # until the daemon is gone
    before=$(files)
    mount_store -o ro
    try_changes 0 Read-only
    assert_equal "$(cat "$ROW/cf:d")" logged
    unmount_store
    assert_equal "$(files)" "$before"
}

# bats test_tags=directory
@test "the data directory and a backup are closed to others, whatever the umask" {
    umask 0
    mount_sample -o allow_other,umask=0
    ctl "$TABLE" flush "put r cf:d logged"
    "$CELLFS" backup "$MNT" "$WORK/backup"
    as $STRANGER ls "$WORK"
    assert_fails denied as $STRANGER ls "$DATA"
    assert_fails denied as $STRANGER ls "$WORK/backup"
    assert_silent find "$DATA" "$WORK/backup" -perm /077
}

# bats test_tags=directory
@test "even a user who may write cannot make the daemon read a file" {
    mount_sample -o allow_other,uid=$OWNER
    (umask 077 && echo secret >"$WORK/keys")
    assert_fails denied write_as $OWNER "create 'u', 'cf', SPLITS_FILE => '$WORK/keys'" "$MNT/.ctl"
    assert_contains "$(last_error)" "only the user who opened the store"
    is_gone "$MNT/default/u"
}
