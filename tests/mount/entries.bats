#!/usr/bin/env bats
# The control entries as files: offsets, closes, killed writers, and what the kernel has cached.
# shellcheck disable=SC2016

load helpers

@test "a descriptor reads the replies to its own commands" {
    ctl "$TABLE" "put r cf:a first" "put r cf:b second"
    exec 5<>"$TABLE/.ctl"
    echo "get r cf:a" >&5
    read -r header <&5
    echo "get r cf:b" >&5
    ctl "$MNT" list >/dev/null
    replies=$(cat <&5)
    assert_fails "Invalid argument" say 5 nonsense
    assert_contains "$(cat <&5)" ERROR:
    assert_silent cat <&5
    exec 5>&-
    assert_contains "$header" COLUMN
    assert_equal "$(grep -o 'value=.*\|^COLUMN' <<<"$replies" | paste -sd' ')" "value=first COLUMN value=second"
}

say() { echo "$2" >&"$1"; }

# fail_late CODE: runs Python that must end with EINVAL. It has `fd`, a read-write .ctl, and `failing`, which counts
# once and then fails.
fail_late() {
    python3 - "$TABLE/.ctl" "$1" <<'END'
import errno, os, sys
fd = os.open(sys.argv[1], os.O_RDWR)
failing = b'add r cf:n\nnonsense\n'
try:
    exec(sys.argv[2])
    sys.exit('no failure')
except OSError as failure:
    assert failure.errno == errno.EINVAL
END
}

@test "a failure late in a very long write runs nothing twice, whatever follows the rest" {
    fail_late "text = b'\n' * 1200000 + failing; os.write(fd, text[os.write(fd, text):])"
    assert_equal "$(cat "$ROW/cf:n")" 1
    fail_late "text = b'\n' * 1200000 + failing; os.write(fd, text[os.write(fd, text):] + b'list\n')"
    assert_equal "$(cat "$ROW/cf:n")" 2
}

@test "a failure late in a write of many parts runs nothing twice" {
    fail_late "parts = [b'#%d\n' % i for i in range(300)] + [failing]; os.write(fd, b''.join(parts)[os.writev(fd, parts):])"
    assert_equal "$(cat "$ROW/cf:n")" 1
}

@test "after a failure that follows a long write, another command runs, and so does a deliberate repeat" {
    send() { echo "$1" >&5; }
    exec 5<>"$TABLE/.ctl"
    python3 -c "import os; os.write(5, b'#' * (2**20 - 4096) + b'\n')"
    assert_fails "Invalid argument" send "dda r cf:n"
    send "add r cf:n"
    printf '#%1000s\n' '' >&5
    cat <&5
    assert_fails "canceled" send "check_and_put r cf:n 2 3"
    echo 2 >"$ROW/cf:n"
    send "check_and_put r cf:n 2 3"
    printf '#%1000s\n' '' >&5
    assert_fails "canceled" send "check_and_put r cf:n 4 5"
    assert_contains "$(cat <&5)" ERROR
    echo 4 >"$ROW/cf:n"
    send "check_and_put r cf:n 4 5"
    exec 5>&-
    assert_equal "$(cat "$ROW/cf:n")" 5
}

@test "each .ctl remembers the reply to its last command" {
    echo "get r" >"$TABLE/.ctl"
    echo list >>"$MNT/.ctl"
    assert_contains "$(cat "$TABLE/.ctl")" COLUMN
    assert_contains "$(cat "$MNT/.ctl")" TABLE
}

@test "a command may be cut anywhere, and an unended one runs at the last close" {
    exec 5>"$TABLE/.ctl"
    printf 'put r cf:c val' >&5
    printf 'ue' >&5
    is_gone "$ROW/cf:c"
    exec 5>&-
    assert_equal "$(cat "$ROW/cf:c")" value
}

@test "an unended command of a killed writer does not run" {
    run dash -c 'sh -c "printf \"put r cf:c val\"; kill -9 \$\$" >"$1"; true' - "$TABLE/.ctl"
    is_gone "$ROW/cf:c"
    assert_contains "$(last_error)" killed
}

# write_under_signal SIGNAL COUNT: writes so many slow commands to .ctl in one call, during which the signal
# arrives and is caught. Prints how the call ended.
write_under_signal() {
    perl -e '($ctl, $daemon, $signal, $count) = @ARGV;
        $SIG{$signal} = sub {};
        $writer = $$;
        pipe GO, STARTED;
        if (!fork) {
            close STARTED; <GO>;
            do { open STAT, "/proc/$writer/stat" } until <STAT> =~ /\) S /;
            kill $signal, $writer; kill CONT => $daemon; exit;
        }
        open CTL, ">", $ctl or die $!;
        $commands = "add r cf:n; flush\n" x $count;
        kill STOP => $daemon; close STARTED;
        print syswrite(CTL, $commands) ? "finished" : "$!";
        wait' "$TABLE/.ctl" "$DAEMON_PID" "$1" "$2"
}

@test "SIGINT cancels a slow command, and another caught signal does not" {
    assert_equal "$(write_under_signal USR1 20) $(cat "$ROW/cf:n")" "finished 20"
    # Not EINTR, after which many programs would send the commands again.
    assert_equal "$(write_under_signal INT 20000)" "Input/output error"
    (($(cat "$ROW/cf:n") < 20020))
}

@test "what a command changes is seen at once through cached names" {
    for _ in {1..20}; do
        ctl "$TABLE" "put a cf:c v"
        stat "$TABLE/a/cf:c" >/dev/null
        ctl "$TABLE" "put a cf:c longer"
        assert_equal "$(stat -c %s "$TABLE/a/cf:c")" 6
        ctl "$TABLE" "put a cf:d v" "deleteall a cf:c"
        echo again >"$TABLE/a/cf:c"
        ctl "$TABLE" "deleteall a"
        cp -r "$ROW" "$TABLE/a"
        assert_equal "$(listing "$TABLE/a")" ""
        rmdir "$TABLE/a"
    done
}

@test "a removed cell that is still open is gone by name" {
    echo v >"$ROW/cf:c"
    exec 5<"$ROW/cf:c"
    ctl "$TABLE" "deleteall r cf:c"
    is_gone "$ROW/cf:c"
    assert_equal "$(cat <&5)" v
    exec 5<&-
}

@test "a working directory survives changes to its table" {
    echo v >"$ROW/cf:c"
    cd "$ROW"
    printf 'row,cf:c\nr,imported\n' >"$TABLE/.import/a.csv"
    assert_equal "$(cat cf:c) $(env pwd -P)" "imported $ROW"
    ctl "$TABLE" truncate
    is_gone cf:c
}

@test "an import commits when its last descriptor is closed, and not for a killed writer" {
    dash -c '{ echo row,cf:c; true >/dev/null; echo a,1; /bin/echo b,2; } >"$1"' - "$TABLE/.import/a.csv"
    run sh -c 'exec >"$1"; printf "row,cf:c\nz,9\n"; kill -9 $$' - "$TABLE/.import/a.csv"
    assert_equal "$(paste -sd' ' "$TABLE/.scan/keys") $(listing "$TABLE/.import")" "a b "
}

@test "an import whose writer was killed takes no more from another" {
    exec 5>"$TABLE/.import/a.csv"
    run sh -c 'printf "row,cf:c\na,1\n" >&5; kill -9 $$'
    assert_fails "Input/output error" say 5 b,2
    exec 5>&-
    assert_equal "$(cat "$TABLE/.scan/count")" 0
}

@test "an import commits also when its opener is not the last to close it" {
    mkfifo "$WORK/go"
    sh -c '{ { read -r _ <"$2"; printf "row,cf:c\na,1\n"; } & } >"$1"' - "$TABLE/.import/a.csv" "$WORK/go" 3>&-
    echo >"$WORK/go"
    wait_until test -e "$TABLE/a/cf:c"
}

@test "mv into .import loads the file" {
    printf 'row,cf:c\na,1\n' | tee "$WORK/a.csv" | sed s/^a/b/ >"$ROW/cf:b.csv"
    assert_silent mv "$WORK/a.csv" "$ROW/cf:b.csv" "$TABLE/.import/"
    assert_equal "$(paste -sd' ' "$TABLE/.scan/keys")" "a b"
}

@test "rows/ links to the rows that match, and to no other" {
    put_rows 12
    rows=$TABLE/.scan/reversed/limit=2/rows
    assert_equal "$(listing "$rows") $(readlink "$rows/k000011")" "k000012 k000011 ../../../../k000011"
    assert_equal "$(cat "$rows/k000012/cf:n")" 12
    [[ ! -L $rows/k000010 ]]
    ctl "$TABLE" "put z cf:n 0"
    [[ -L $rows/z && ! -L $rows/k000011 ]]
}

@test "a bad term is refused with its cause, and an unknown name is absent" {
    assert_fails "Invalid argument" cat "$TABLE/.scan/limit=many/keys"
    assert_contains "$(last_error)" "/default/t/.scan/limit=many: "
    assert_fails "No such file" cat "$TABLE/.scan/nothing"
}

@test "a bad object fails the write to .json, and changes nothing" {
    assert_fails "Invalid argument" put "$ROW/.json" '{"cf:a": "1", "nope:b": "2"}'
    printf '{\n"cf:c":\n"3"}' >"$ROW/.json"
    assert_equal "$(cat "$ROW/.json")" '{"row":"r","cf:c":"3"}'
}

@test "the texts read whole" {
    assert_contains "$(cat "$MNT/.help")" mkdir
    assert_contains "$(cat "$TABLE/.schema")" create
    assert_equal "$(wc -l <"$TABLE/.regions")" 2
    kill -0 "$(status_value pid)"
}

@test "a version is copied, never moved, since mv would first remove the cell that holds it" {
    ctl "$TABLE" "put r cf:c old, 1" "put r cf:c new, 2" "put r cf:d other"
    assert_fails "not permitted" mv "$ROW/.versions/cf:c/1" "$ROW/cf:c"
    assert_contains "$(last_error)" "use cp"
    assert_fails "not permitted" mv "$ROW/.versions/cf:c/1" "$ROW/cf:d"
    assert_fails "not permitted" mv "$ROW/cf:c" "$ROW/.versions/cf:c/3"
    assert_fails "not permitted" mv "$ROW/.versions/cf:c/1" "$ROW/.versions/cf:c/3"
    cp "$ROW/.versions/cf:c/1" "$ROW/cf:c"
    assert_equal "$(cat "$ROW/cf:c" "$ROW/cf:d") $(version_count "$ROW/cf:c")" "oldother 3"
}

@test "an object that the table would refuse fails the write to .json" {
    echo v >"$ROW/cf:c"
    assert_fails "Invalid argument" bash -c "printf %s '{\"nope:a\":\"x\\n\"}' >'$ROW/.json'"
    ctl "$MNT" "alter t READONLY => true"
    assert_fails "Read-only" put "$ROW/.json" '{"cf:c": "w", "one:d": "w"}'
    assert_equal "$(cat "$ROW/.json")" '{"row":"r","cf:c":"v"}'
}

@test "fsync stores a whole object that was written to .json" {
    exec 7>"$ROW/.json"
    printf '{"cf:c": ' >&7
    perl -MIO::Handle -e 'open F, ">&=7"; F->sync or die'
    echo '"v"}' >&7
    perl -MIO::Handle -e 'open F, ">&=7"; F->sync or die'
    assert_equal "$(cat "$ROW/cf:c")" v
    exec 7>&-
    assert_equal "$(version_count "$ROW/cf:c")" 1
}

# bats test_tags=directory
@test "an import follows its table to a new name" {
    exec 7>"$TABLE/.import/a.csv"
    printf 'row,cf:c\na,1\n' >&7
    mv "$TABLE" "$MNT/default/u"
    is_gone "$MNT/default/u/b"
    echo b,2 >&7
    exec 7>&-
    assert_equal "$(cat "$MNT"/default/u/{a,b}/cf:c)" 12
}

@test ".json is not edited in place, which would read as nothing" {
    echo v >"$ROW/cf:c"
    assert_fails "Invalid argument" bash -c "exec 7<>'$ROW/.json'"
}

# bats test_tags=directory
@test "an open .ctl stays with its table when another takes the name" {
    exec 7>"$TABLE/.ctl"
    mv "$TABLE" "$MNT/default/u"
    mkdir -p "$ROW"
    echo kept >"$ROW/cf:c"
    echo "deleteall r; put s cf:c v" >&7
    exec 7>&-
    assert_equal "$(cat "$ROW/cf:c" "$MNT/default/u/s/cf:c")" $'kept\nv'
}
