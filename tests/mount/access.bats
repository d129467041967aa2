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

@test "an ordinary user mounts through fusermount3" {
    # A user needs an account, and a /dev/fuse that is open to all, which the test has in a namespace of its own.
    cp "$CELLFS" "$WORK/cellfs"
    chown nobody "$WORK"
    cat >"$WORK/script" <<'END'
./cellfs mount data mnt
trap './cellfs unmount mnt' EXIT
mkdir -p mnt/default/t/r
echo kept >mnt/default/t/r/cf:c
sh -c 'printf half; kill -9 $$' >mnt/default/t/r/cf:c || true
perl -e 'syswrite STDOUT, "exited"' >mnt/default/t/r/cf:d
kill -9 "$(awk '$1 == "pid" { print $2 }' mnt/.status)"
./cellfs mount data mnt
cat mnt/default/t/r/cf:[cd]
END
    cd "$WORK"
    run -0 --separate-stderr timeout 60 unshare --mount sh -ec '
        mkdir devices; mount -t tmpfs none devices; mknod -m 666 devices/fuse c 10 229; mount --bind devices/fuse /dev/fuse
        exec setpriv --reuid nobody --regid nogroup --clear-groups bash -e script'
    assert_equal "$output" $'kept\nexited'
}
