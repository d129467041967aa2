#!/usr/bin/env bats
# Values whose writer or daemon ended before the close.
# shellcheck disable=SC2016

load helpers
load python

# kill_writer CELL: a process writes "half" to it, and is killed.
kill_writer() { run -137 perl -e 'open F, ">", $ARGV[0] or die; syswrite F, "half"; kill 9, $$' "$1"; }

@test "a killed writer's bytes are kept for a week, and can be put in place for good" {
    echo old >"$ROW/cf:c"
    kill_writer "$ROW/cf:c"
    assert_equal "$(cat "$ROW/cf:c") $(cat "$ROW/.unsaved.cf:c")" "old half"
    assert_contains "$(last_error)" "/default/t/r/cf:c: a writer was killed"
    assert_contains "$(last_error)" .unsaved.cf:c
    assert_equal "$((($(attribute ttl "$ROW/.unsaved.cf:c") + 3600) / 86400))" 7
    cp -a "$ROW/.unsaved.cf:c" "$ROW/cf:copy"
    mv "$ROW/.unsaved.cf:c" "$ROW/cf:c"
    assert_equal "$(cat "$ROW/cf:c") $(attribute ttl "$ROW/cf:c") $(attribute ttl "$ROW/cf:copy")" "half forever forever"
}

@test "the bytes expire with their cell" {
    echo old | tee "$ROW/cf:before" >"$ROW/cf:after"
    setfattr -n user.ttl -v 1h "$ROW/cf:before"
    kill_writer "$ROW/cf:before"
    kill_writer "$ROW/cf:after"
    setfattr -n user.ttl -v 1h "$ROW/cf:after"
    (($(attribute ttl "$ROW/.unsaved.cf:before") <= 3600 && $(attribute ttl "$ROW/.unsaved.cf:after") <= 3600))
}

@test "deleting a cell deletes its unsaved bytes, through every entrance" {
    echo old >"$ROW/one:other"
    kill_writer "$ROW/one:other"
    for delete in 'rm "$ROW/cf:c"' 'ctl "$TABLE" "deleteall r cf:c"' 'ctl "$TABLE" "deleteall r cf"'; do
        echo old >"$ROW/cf:c"
        kill_writer "$ROW/cf:c"
        eval "$delete"
        assert_equal "$(listing "$ROW")" ".unsaved.one:other one:other"
    done
    ctl "$TABLE" "deleteall r"
    is_gone "$ROW"
}

@test "a cell with the longest name has a file for its bytes too" {
    name=cf:$(printf '%0252d' 0)
    kill_writer "$ROW/$name"
    assert_equal "$(cat "$ROW"/.unsaved.cf:0*)" half
}

@test "a script that is killed between two writers publishes nothing" {
    echo old >"$ROW/cf:c"
    run bash -c '(bash -c "/bin/echo half; kill \$\$; /bin/echo rest"; true) >"$1"' - "$ROW/cf:c"
    assert_equal "$(cat "$ROW/cf:c" "$ROW/.unsaved.cf:c" | paste -sd,)" old,half
}

@test "a redirection inside a group publishes nothing, in bash or in dash" {
    echo old >"$ROW/cf:c"
    for shell in bash dash; do
        for script in '{ echo half; echo log >&2; cat "$0" >&2; kill $$; } >"$0"' 'exec 3>&-; exec 3>"$0"; echo half >&3; cat "$0"; kill $$'; do
            run -143 "$shell" -c "$script" "$ROW/cf:c"
            assert_equal "${lines[-1]} $(cat "$ROW/cf:c" "$ROW/.unsaved.cf:c" | paste -sd,)" "old old,half"
        done
    done
}

@test "a command that is killed before it writes leaves the value, and a killed helper does not" {
    echo old >"$ROW/cf:c"
    run bash -c 'timeout 0.1 sleep 60 >"$1"' - "$ROW/cf:c"
    assert_equal "$(cat "$ROW/cf:c")" old
    perl -e 'defined($helper = fork) or die; $helper or sleep 60; kill 9, $helper; wait' >"$ROW/cf:written"
    perl -e 'open F, ">", $ARGV[0] or die; $helper = fork or sleep 60; kill 9, $helper; wait;
             require POSIX; POSIX::_exit(0)' "$ROW/cf:c"
    assert_equal "$(cat "$ROW/cf:written" "$ROW/cf:c")" ""
}

@test "a crash keeps what was closed, and sets aside what was not" {
    echo closed >"$ROW/cf:closed"
    echo old >"$ROW/cf:c"
    in_python "
files = [os.open(cell + suffix, os.O_WRONLY | os.O_TRUNC | os.O_CREAT) for suffix in ['', *'123456']]
for fd in files:
    os.write(fd, b'....' + b'x' * 65532)
    os.pwrite(fd, b'half', 0)
os.kill($DAEMON_PID, signal.SIGKILL)"
    mount_store
    assert_equal "$(cat "$ROW/cf:closed" "$ROW/cf:c" | paste -sd,)" closed,old
    assert_equal "$(cat "$ROW"/.unsaved.* | wc -c) $(tr -s x <"$ROW/.unsaved.cf:c6")" "$((7 * 65536)) halfx"
    assert_contains "$(cat "$MNT/.errors")" .unsaved.cf:c6
}

@test "after a signal, open files may still be closed, and no others opened" {
    in_python "
fd = os.open(cell, os.O_WRONLY | os.O_CREAT)
os.write(fd, b'first,')
os.kill($DAEMON_PID, signal.SIGTERM)
def is_refused():
    try: os.close(os.open(os.path.dirname(cell) + '/.json', os.O_RDONLY))
    except OSError: return True
soon(is_refused)
os.write(fd, b'second')
os.close(fd)"
    wait_until is_gone "$MNT/.status"
    mount_store
    assert_equal "$(cat "$ROW/cf:c")" first,second
}

@test "a daemon that is told to stop sets aside a value that is never closed" {
    put "$ROW/cf:q" old
    perl -e 'open F, ">", $ARGV[0] or die; syswrite F, "x" x 200000; kill "TERM", $ARGV[1];
             select undef, undef, undef, 0.05 while syswrite F, "x"; close F' "$ROW/cf:q" "$DAEMON_PID"
    wait_until is_gone "$MNT/.status"
    mount_store
    assert_equal "$(cat "$ROW/cf:q")" old
    (($(wc -c <"$ROW/.unsaved.cf:q") > 200000))
}

# bats test_tags=directory
@test "after a restart of the machine an append is set aside, since the cell may have it" {
    printf a >"$ROW/cf:c"
    in_python "
os.write(os.open(cell, os.O_WRONLY | os.O_APPEND), b'b')
os.kill($DAEMON_PID, signal.SIGKILL)"
    printf 'new boot' | dd of="$DATA/UNSAVED-0" bs=8 seek=2 conv=notrunc status=none
    mount_store
    assert_equal "$(cat "$ROW/cf:c") $(cat "$ROW/.unsaved.cf:c")" "a b"
}

# bats test_tags=directory
@test "a damaged journal does no harm, and a published value leaves no copy in it" {
    echo secret >"$ROW/cf:c"
    run -1 grep -a secret "$DATA"/UNSAVED-0
    unmount_store
    head -c 5000 /dev/urandom >"$DATA/UNSAVED-0"
    printf 'cellfs:u\1\0\0\0\0\0\0\0%0100d' 0 >"$DATA/UNSAVED-7"
    printf short >"$DATA/UNSAVED-x"
    mount_store
    assert_equal "$(listing "$ROW")" cf:c
    unmount_store
    assert_equal "$(find "$DATA" -name 'UNSAVED*')" ""
}
