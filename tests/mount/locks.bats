#!/usr/bin/env bats
# What a lock does to an open cell. tests/compare checks that locks exclude as they do on any filesystem.
# shellcheck disable=SC2016

load helpers
load python

@test "a lock brings a reader up to date, with its size and its mapping, and leaves other readers alone" {
    printf '%05000d' 0 >"$ROW/cf:c"
    in_python "
locker, other = os.open(cell, os.O_RDONLY), os.open(cell, os.O_RDONLY)
assert os.pread(locker, 9999, 0) == b'0' * 5000
for value, lock in (b'short', fcntl.flock), (b'long' * 3000, fcntl.flock):
    with open(cell, 'wb') as file: file.write(value)
    lock(locker, fcntl.LOCK_SH)
    assert os.pread(locker, 99999, 0) == value == mmap.mmap(locker, 0, prot=mmap.PROT_READ)[:]
    lock(locker, fcntl.LOCK_UN)
assert os.pread(other, 9999, 0) == b'0' * 5000"
}

@test "releasing a lock publishes, and a lock keeps a truncation" {
    printf old >"$ROW/cf:c"
    in_python "
for lock in fcntl.flock, fcntl.lockf:
    fd = os.open(cell, os.O_RDWR | os.O_TRUNC)
    with open(cell, 'w') as file: file.write('meanwhile')
    lock(fd, fcntl.LOCK_EX)
    assert os.read(fd, 9) == b''
    os.write(fd, b'new')
    lock(fd, fcntl.LOCK_UN)
    assert seen() == b'new'"
}

@test "a lock stays with a cell that a rename replaces, and goes with one that is removed" {
    echo old >"$ROW/cf:c"
    exec 9<"$ROW/cf:c"
    flock 9
    sed -i s/old/new/ "$ROW/cf:c"
    run -1 flock -n "$ROW/cf:c" true
    rm "$ROW/cf:c"
    flock -n "$ROW/cf:c" true
    exec 9<&-
}

@test "control entries can be locked" {
    run -1 flock "$TABLE/.ctl" flock -n "$TABLE/.ctl" true
    flock "$TABLE/.ctl" flock -n "$MNT/.ctl" true
}

@test "two processes that wait for each other's range are told so" {
    printf ab >"$ROW/cf:c"
    in_python "
import errno
ready, go = os.pipe()
child = os.fork()
fd = os.open(cell, os.O_RDWR)
mine = int(child == 0)
fcntl.lockf(fd, fcntl.LOCK_EX, 1, mine)
if child == 0:
    os.write(go, b'.')
    soon(lambda: os.path.exists('$WORK/locked'))
else:
    os.read(ready, 1)
    open('$WORK/locked', 'w').close()
try:
    fcntl.lockf(fd, fcntl.LOCK_EX, 1, 1 - mine)
    told = 0
except OSError as error:
    told = int(error.errno == errno.EDEADLK)
os.close(fd)
if child == 0: os._exit(told)
assert told + os.WEXITSTATUS(os.wait()[1]) == 1"
}

@test "sqlite3 is refused its WAL mode, and keeps its database" {
    sqlite3 "$ROW/cf:db" 'CREATE TABLE t (a); INSERT INTO t VALUES (1)'
    run ! sqlite3 "$ROW/cf:db" 'PRAGMA journal_mode=WAL; INSERT INTO t VALUES (2)'
    assert_contains "$(cat "$MNT/.errors")" "WAL mode"
    assert_equal "$(sqlite3 "$ROW/cf:db" 'INSERT INTO t VALUES (3); SELECT sum(a) FROM t')" 4
}
