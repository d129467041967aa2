#!/usr/bin/env bats
# Appends, and the readers that follow them.
# shellcheck disable=SC2016

load helpers
load python

@test "what a quick appender writes stays in one piece" {
    # A round in which the machine was so slow that the appender was no longer quick does not count.
    in_python "
for _ in range(50):
    with open(cell, 'wb') as file: file.write(b'start,')
    first, second = (os.open(cell, os.O_WRONLY | os.O_APPEND) for _ in range(2))
    began = time.monotonic()
    os.write(first, b'a1,'); os.write(second, b'b,'); os.close(second); os.write(first, b'a2')
    was_quick = time.monotonic() - began < 0.09
    os.close(first)
    if was_quick: break
assert seen() == b'start,b,a1,a2', seen()"
}

@test "an appender that stays open is seen, as one version that grows newer" {
    in_python "
log = os.open(cell, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
soon(lambda: seen() == b'')
times = []
for count in 1, 2, 3:
    os.write(log, b'line')
    soon(lambda: seen() == b'line' * count)
    times.append(os.stat(cell).st_mtime_ns)
assert times[0] < times[1] < times[2]"
    assert_equal "$(version_count "$ROW/cf:c")" 1
}

@test "a reader sees appends from every entrance until the cell is replaced" {
    printf a >"$ROW/cf:c"
    in_python "
def command(text):
    with open(os.path.dirname(cell) + '/../.ctl', 'w') as ctl: ctl.write(text + '\\n')
def write(mode, text):
    with open(cell, mode) as file: file.write(text)
reader = os.open(cell, os.O_RDONLY)
assert os.read(reader, 9) == b'a'
write('a', 'b')
assert os.read(reader, 9) == b'b'
command('append r cf:c c')
assert os.fstat(reader).st_size == 3 and os.read(reader, 9) == b'c'
write('a', 'd')
write('w', 'abcd and more')
write('a', '!')
assert os.read(reader, 99) == b'd' and os.fstat(reader).st_size == 4"
}

@test "a log that is replaced by a rename keeps getting its appends" {
    in_python "
log = os.open(cell, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
os.write(log, b'old,')
os.fsync(log)
subprocess.run(['sed', '-i', 's/old/edited/', cell], check=True)
os.write(log, b'new')
os.close(log)
assert seen() == b'edited,new'"
}

@test "a log that is rotated is told from its successor by the inode number" {
    for rotate in 'mv "$ROW/cf:c" "$ROW/cf:old"' 'rm "$ROW/cf:c"'; do
        echo one >>"$ROW/cf:c"
        exec 5<"$ROW/cf:c"
        before=$(stat -c %i "$ROW/cf:c")
        eval "$rotate"
        echo two >>"$ROW/cf:c"
        [[ $(stat -c %i "$ROW/cf:c") != "$before" && ! $ROW/cf:c -ef /dev/fd/5 ]]
    done
    exec 5<&-
}

@test "an appender outlasts a while in which its table is disabled" {
    in_python "
def command(text):
    with open(os.path.dirname(cell) + '/../.ctl', 'w') as ctl: ctl.write(text + '\\n')
log = os.open(cell, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
os.write(log, b'a')
command('disable'); time.sleep(0.3); command('enable')
os.write(log, b'b')
soon(lambda: seen() == b'ab')"
}

@test "a killed appender keeps what it wrote" {
    echo a >"$ROW/cf:c"
    run sh -c 'exec >>"$1"; echo b; kill -9 $$' - "$ROW/cf:c"
    assert_equal "$(paste -sd, "$ROW/cf:c")" a,b
    # So much is published by a worker, which the kernel interrupts.
    run perl -e 'open F, ">>", $ARGV[0] or die; syswrite F, "c" x 2000000; kill 9, $$' "$ROW/cf:c"
    assert_equal "$(wc -c <"$ROW/cf:c")" 2000004
}

# bats test_tags=directory
@test "an append survives a crash once write has returned, and is applied once" {
    printf a >"$ROW/cf:c"
    in_python "
log = os.open(cell, os.O_WRONLY | os.O_APPEND)
os.write(log, b'a')
os.write(log, b'b' * 300000)
os.kill($DAEMON_PID, signal.SIGKILL)"
    mount_store
    crash_and_remount
    assert_equal "$(tr -s b <"$ROW/cf:c") $(wc -c <"$ROW/cf:c") $(listing "$ROW")" "aab 300002 cf:c"
}

@test "an append keeps the cell's own TTL" {
    echo a >"$ROW/cf:c"
    setfattr -n user.ttl -v 1h "$ROW/cf:c"
    echo b >>"$ROW/cf:c"
    (($(attribute ttl "$ROW/cf:c") <= 3600))
}
