#!/usr/bin/env bats
# What an open, its writes and its close do to a cell.
# shellcheck disable=SC2016,SC2094

load helpers
load python

@test "a value is exactly the bytes written" {
    printf 'a\0b\377' >"$ROW/cf:c"
    remount
    assert_equal "$(od -An -tx1 "$ROW/cf:c")" " 61 00 62 ff"
    assert_equal "$(stat -c '%s %a %h' "$ROW/cf:c")" "4 644 1"
}

@test "one open is one version, in bash and in dash" {
    for shell in bash dash; do
        "$shell" -c '{ echo 1; /bin/echo 2; true >/dev/null; seq 3 4; } >"$1"' - "$ROW/cf:$shell"
        assert_equal "$(paste -sd, "$ROW/cf:$shell") $(version_count "$ROW/cf:$shell")" "1,2,3,4 1"
    done
}

@test "a write after another's version is a new version" {
    exec 5>"$ROW/cf:c"
    echo mine >&5
    sync /dev/fd/5
    echo theirs >"$ROW/cf:c"
    echo more >&5
    exec 5>&-
    assert_equal "$(cat "$ROW/.versions/cf:c"/* | paste -sd,)" "mine,theirs,mine,more"
}

@test "others see the old value until fsync or close" {
    echo old >"$ROW/cf:c"
    in_python "
fd = os.open(cell, os.O_WRONLY | os.O_TRUNC)
os.write(fd, b'one')
assert seen() == b'old\n' and os.fstat(fd).st_size == 3
assert subprocess.check_output(['stat', '-c%s', cell]) == b'4\n'
os.fsync(fd)
os.write(fd, b' two')
assert seen() == b'one'
os.close(fd)
assert seen() == b'one two'"
    assert_equal "$(version_count "$ROW/cf:c")" 2
}

@test "a new cell shows only to its creator until it is published" {
    in_python "
fd = os.open(cell, os.O_WRONLY | os.O_CREAT)
os.write(fd, b'v')
assert os.path.exists(cell) and seen() is None
assert subprocess.run(['test', '-e', cell]).returncode == 1
assert subprocess.run(['rmdir', os.path.dirname(cell)], stderr=subprocess.DEVNULL).returncode == 1
os.close(fd)
assert seen() == b'v'"
}

@test "an open file keeps reading the version that it opened" {
    seq 3 >"$ROW/cf:c"
    exec 5<"$ROW/cf:c"
    read -r first <&5
    echo replaced >"$ROW/cf:c"
    rm "$ROW/cf:c"
    assert_equal "$first,$(paste -sd, <&5)" "1,2,3"
    exec 5<&-
}

@test "an open that writes nothing gives an empty version only if it creates or truncates" {
    touch "$ROW/cf:c"
    touch "$ROW/cf:c"
    : >>"$ROW/cf:c"
    assert_equal "$(version_count "$ROW/cf:c")" 1
    for _ in {1..50}; do
        echo v >"$ROW/one:c"
        : >"$ROW/one:c"
        [[ -f $ROW/one:c && ! -s $ROW/one:c ]]
    done
}

@test "an empty version made just before the unmount is kept" {
    for i in {1..5}; do
        : >"$ROW/cf:$i"
        fusermount3 -u "$MNT"
        mount_store
        [[ -f $ROW/cf:$i ]]
    done
}

@test "writing in place, seeking and truncating work as on any file" {
    printf abcdef >"$ROW/cf:c"
    printf XY | dd of="$ROW/cf:c" bs=1 seek=2 conv=notrunc status=none
    assert_equal "$(cat "$ROW/cf:c")" abXYef
    truncate -s 3 "$ROW/cf:c"
    in_python "
os.truncate(cell, 5)
assert seen() == b'abX\0\0'
with open(cell, 'a+b', buffering=0) as file:
    file.write(b'!')
    file.seek(0)
    assert file.read() == b'abX\0\0!'
with open(cell, 'ab', buffering=0) as file:
    file.write(b'?')
    file.truncate(2)
    file.write(b'.')"
    assert_equal "$(cat "$ROW/cf:c") $(version_count "$ROW/cf:c")" "ab. 6"
}

# bats test_tags=directory
@test "a value too large for the daemon's memory is cut short and written past its end like any other" {
    in_python "
fd = os.open(cell, os.O_WRONLY | os.O_CREAT)
os.pwrite(fd, b'a', 2)
os.pwrite(fd, b'bc', 13 << 20)
os.ftruncate(fd, (13 << 20) + 1)
os.ftruncate(fd, 4)
os.pwrite(fd, b'd', 5)
os.close(fd)
assert seen() == b'\0\0a\0\0d'"
}

@test "a killed writer leaves the value as it was, whichever process opened the file" {
    echo old >"$ROW/cf:c"
    for shell in bash dash; do
        run "$shell" -c 'sh -c "printf half; kill -9 \$\$" >"$1"; true' - "$ROW/cf:c"
        run "$shell" -c 'sh -c "kill -TERM \$\$" >"$1"; true' - "$ROW/cf:c"
        run "$shell" -c 'sh -c "printf half; kill -9 \$\$" >"$1"; true' - "$ROW/cf:new"
        assert_equal "$(cat "$ROW/cf:c") $(version_count "$ROW/cf:c") $(listing "$ROW")" "old 1 .unsaved.cf:c .unsaved.cf:new cf:c"
    done
    assert_contains "$(last_error)" "/default/t/r/cf:new: a writer was killed"
}

@test "the death of a process that only shares the file loses nothing" {
    { sh -c 'kill -9 $$' || true; echo a; sh -c 'kill -9 $$' || true; echo b; } >"$ROW/cf:c"
    assert_equal "$(paste -sd, "$ROW/cf:c")" a,b
}

@test "a program with threads may exit without closing" {
    for i in {1..5}; do
        in_python "
for _ in range(4): threading.Thread(target=time.sleep, args=[60], daemon=True).start()
os.write(os.open(cell, os.O_WRONLY | os.O_CREAT | os.O_TRUNC), b'$i')
os._exit(0)"
        assert_equal "$(cat "$ROW/cf:c")" "$i"
    done
}

@test "a close by another thread, or by execve, publishes" {
    in_python "
opened = []
opener = threading.Thread(target=lambda: opened.append(os.open(cell, os.O_WRONLY | os.O_CREAT)))
opener.start(); opener.join()
os.write(opened[0], b'thread')
holder = subprocess.Popen(['cat'], stdin=subprocess.PIPE, pass_fds=opened)
os.close(opened[0])
assert seen() == b'thread'
holder.communicate()
os.write(os.open(cell, os.O_WRONLY), b'thread exec')
os.execvp('true', ['true'])"
    assert_equal "$(cat "$ROW/cf:c")" "thread exec"
}

@test "a cell removed while it is being written stays removed" {
    echo old >"$ROW/cf:c"
    in_python "
fd = os.open(cell, os.O_WRONLY | os.O_TRUNC)
os.write(fd, b'new')
os.unlink(cell)
assert os.fstat(fd).st_nlink == 0
os.close(fd)"
    assert_equal "$(listing "$ROW")" ""
}

@test "a file renamed before its close arrives whole" {
    echo old >"$ROW/cf:c"
    in_python "
scratch = os.path.dirname(cell) + '/.new'
fd = os.open(scratch, os.O_WRONLY | os.O_CREAT)
os.write(fd, b'new')
os.rename(scratch, cell)
assert seen() == b'new'
os.close(fd)"
    assert_equal "$(listing "$ROW") $(version_count "$ROW/cf:c")" "cf:c 2"
}

@test "a refusal comes at open or write, with its cause in .errors" {
    assert_fails "Invalid argument" put "$ROW/nope:c" v
    assert_contains "$(last_error)" "/default/t/r/nope:c: "
    assert_fails "Invalid argument" put "$ROW/plain" v
    assert_contains "$(last_error)" "FAMILY:QUALIFIER"
    assert_fails "not permitted" put "$TABLE/file" v
    echo kept >"$ROW/cf:c"
    ctl "$TABLE" disable
    assert_fails busy put "$ROW/cf:c" v
    ctl "$TABLE" enable
    assert_equal "$(cat "$ROW/cf:c")" kept
}

# bats test_tags=directory
@test "the largest value fits, and one byte more publishes nothing" {
    head -c 64M /dev/zero >"$ROW/one:c"
    assert_fails "too large" put_appending "$ROW/one:c"
    assert_fails "too large" truncate -s 65M "$ROW/one:c"
    assert_fails "too large" dd if=/dev/zero of="$ROW/one:c" bs=1M count=65
    head -c 64M /dev/zero | cmp - "$ROW/one:c"
}

put_appending() { echo >>"$1"; }

@test "O_EXCL fails while the cell exists or is being made" {
    in_python "
fd = os.open(cell, os.O_WRONLY | os.O_CREAT | os.O_EXCL)
assert subprocess.run(['sh', '-Cc', ': >\"\$0\"', cell], stderr=subprocess.DEVNULL).returncode != 0
os.write(fd, b'first')"
    assert_fails exist sh -Cc 'echo second >"$0"' "$ROW/cf:c"
    assert_equal "$(cat "$ROW/cf:c") $(version_count "$ROW/cf:c")" "first 1"
}

@test "the writer of a new cell reads back what it has written" {
    perl -e 'open W, ">", $ARGV[0]; syswrite W, "data" x $ARGV[1]; open R, "<", $ARGV[0] or die; print <R>' \
        "$ROW/cf:small" 1 >"$WORK/small"
    perl -e 'open W, ">", $ARGV[0]; syswrite W, "data" x $ARGV[1]; open R, "<", $ARGV[0] or die; print <R>' \
        "$ROW/.large" 500000 >"$WORK/large"
    assert_equal "$(<"$WORK/small")" data
    cmp "$WORK/large" "$ROW/.large"
}

@test "a pipe that head cuts short does not keep a cell from being emptied" {
    echo stale >"$ROW/cf:c"
    env --default-signal=PIPE bash -c '(seq 1000000 | head -n 3 | sed -n /x/p) >"$1" 2>&1' - "$ROW/cf:c"
    assert_equal "$(cat "$ROW/cf:c") $(version_count "$ROW/cf:c")" " 2"
}

@test "a truncation that wrote nothing gives way to a write since its open" {
    echo old >"$ROW/cf:c"
    for write in 'echo new >"$ROW/cf:c"' 'ctl "$TABLE" "put r cf:c new"'; do
        (eval "$write") 9>"$ROW/cf:c"
        assert_equal "$(cat "$ROW/cf:c")" new
    done
    (echo other >"$ROW/cf:other") 9>"$ROW/cf:c"
    assert_equal "$(wc -c <"$ROW/cf:c")" 0
}

@test "writes in place go over the newest version" {
    printf aaaa >"$ROW/cf:c"
    in_python "
first, second = os.open(cell, os.O_RDWR), os.open(cell, os.O_WRONLY)
os.pwrite(first, b'1', 0); os.pwrite(first, b'3', 2); os.pwrite(second, b'2', 1); os.pwrite(second, b'5', 4)
os.close(second)
assert seen() == b'a2aa5'
os.close(first)
assert seen() == b'123a5'"
}

@test "truncate by name leaves an open reader its version" {
    printf abcdef >"$ROW/cf:c"
    cat "$ROW/cf:c"
    in_python "
reader = os.open(cell, os.O_RDONLY)
os.truncate(cell, 2)
assert (os.fstat(reader).st_size, os.read(reader, 9), seen()) == (6, b'abcdef', b'ab')"
}

@test "bytes that splice has left in a pipe stay those of their version" {
    in_python "
for later in 'bb', 'b' * 3000, 'b' * 5000:
    with open(cell, 'w') as file: file.write('a' * 3000)
    out, into = os.pipe()
    with open(cell) as file: assert os.sendfile(into, file.fileno(), 0, 3000) == 3000
    with open(os.path.dirname(cell) + '/../.ctl', 'w') as ctl: ctl.write(f'put r cf:c {later}\n')
    assert os.stat(cell).st_size == len(later) and seen() == later.encode()
    assert os.read(out, 9000) == b'a' * 3000"
}

@test "a name shows the newest version while a reader holds an older one" {
    echo old >"$ROW/cf:c"
    cat "$ROW/cf:c"
    exec 5<"$ROW/cf:c"
    ctl "$TABLE" "put r cf:c 'old and longer'"
    assert_equal "$(stat -c %s "$ROW/cf:c") $(stat -Lc %s /dev/fd/5) $(cat <&5) $(cat /dev/fd/5)" "14 4 old old"
    exec 5<&-
}

@test "a TTL that is set through a writing descriptor is that version's alone" {
    echo first >"$ROW/cf:c"
    in_python "
fd = os.open(cell, os.O_WRONLY | os.O_TRUNC)
os.write(fd, b'second')
os.fsync(fd)
os.setxattr(fd, 'user.ttl', b'1h')
os.close(fd)"
    (($(attribute ttl "$ROW/cf:c") > 3000))
    setfattr -x "user.version.$(attribute timestamp "$ROW/cf:c")" "$ROW/cf:c"
    assert_equal "$(cat "$ROW/cf:c") $(attribute ttl "$ROW/cf:c")" "first forever"
}

@test "cp -a carries a family's TTL into a family that has none" {
    setfattr -n user.one.ttl -v 1h "$TABLE"
    echo v >"$ROW/one:c"
    cp -a "$ROW/one:c" "$ROW/cf:c"
    (($(attribute ttl "$ROW/cf:c") > 3000))
}

@test "a writer that once truncated the cell changes only its own bytes under a later lock" {
    in_python "
first = os.open(cell, os.O_RDWR | os.O_CREAT | os.O_TRUNC)
os.write(first, b'aa'); os.fsync(first)
fcntl.lockf(first, fcntl.LOCK_EX, 1, 0); os.pwrite(first, b'1', 0)
subprocess.run(['dd', 'of=' + cell, 'bs=1', 'seek=1', 'conv=notrunc', 'status=none'], input=b'2', check=True)
fcntl.lockf(first, fcntl.LOCK_UN)
assert seen() == b'12', seen()"
}

@test "a write in place does not undo an import that the writer has not seen" {
    printf old >"$ROW/cf:c"
    in_python "
fd = os.open(cell, os.O_RDWR)
with open(os.path.dirname(cell) + '/../.import/a.csv', 'w') as file: file.write('row,cf:c\\nr,new\\n')
os.fstat(fd); os.pwrite(fd, b'N', 0); os.close(fd)
assert seen() == b'New', seen()"
}

@test "holding a cell open for writing hides no later write from its name" {
    (echo x >>"$ROW/cf:a" && [[ -s $ROW/cf:a ]]) 9>>"$ROW/cf:a"
    echo old >"$ROW/cf:c"
    in_python "
lock = os.open(cell, os.O_WRONLY | os.O_TRUNC)
with open(cell, 'w') as file: file.write('secret')
assert os.stat(cell).st_size == 6
os.setxattr(cell, 'user.ttl', b'1h')"
    (($(attribute ttl "$ROW/cf:c") <= 3600))
}

@test "under O_SYNC each write is published" {
    in_python "
fd = os.open(cell, os.O_WRONLY | os.O_CREAT | os.O_SYNC)
for count in 1, 2:
    os.write(fd, b'a')
    assert seen() == b'a' * count"
    assert_equal "$(version_count "$ROW/cf:c")" 1
}

@test "renaming an open cell to its own name changes nothing" {
    printf kept >"$ROW/cf:c"
    in_python "
fd = os.open(cell, os.O_RDONLY)
os.rename(cell, cell)
assert seen() == os.read(fd, 9) == b'kept'"
}
