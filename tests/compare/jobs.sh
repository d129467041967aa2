#!/usr/bin/env bash
# jobs.sh NAME: runs the job of that name in the current directory, and then describes the files there. A job must
# succeed and print the same in an empty row as in an empty ordinary directory. It keeps other files in $SCRATCH.
# Without a name, this lists the jobs.
# shellcheck disable=SC2016,SC2094,SC2317
set -euo pipefail

# together COMMAND...: runs each of the commands, all at once.
together() {
    local command pid pids=()
    for command; do
        eval "$command" &
        pids+=($!)
    done
    for pid in "${pids[@]}"; do wait "$pid"; done
}

# status COMMAND...: prints its status in place of its messages.
status() { { "$@"; } 2>/dev/null && echo "status 0" || echo "status $?"; }

await() { until "$@"; do sleep 0.02; done; }

# Shells

redirect_in() {
    "$@" -c '
        echo one >cf:a; cat cf:a
        echo two >>cf:a; cat cf:a
        { read -r first; read -r second; } <cf:a; echo "$second $first"
        { echo builtin; /bin/echo program; echo builtin; } >cf:b; cat cf:b
        (/bin/echo out; /bin/echo error >&2) >cf:c 2>&1; cat cf:c
        : >cf:a; wc -c <cf:a; [ -s cf:a ] || echo empty
        : >cf:new; ls
        echo 123456 >cf:d; printf ab 1<>cf:d; cat cf:d
        exec 3>cf:e; echo first >&3; echo second >&3; exec 3>&-; cat cf:e
        (set -C; echo clobbered >cf:e) 2>/dev/null || echo refused
        { echo by-name >/dev/stdout; } >cf:f; cat /dev/stdin <cf:f
        echo 0 >cf:n; for i in 1 2 3 4 5 6 7 8 9; do echo $(($(cat cf:n) + i)) >cf:n; done
        seq 3 | while read -r i; do echo "$i" >>cf:g; cat cf:g; done'
}
job_bash() { redirect_in bash; }
job_dash() { redirect_in dash; }
job_zsh() { redirect_in zsh -f; }
job_busybox_sh() { redirect_in busybox sh; }

job_two_redirections() {
    bash -c 'echo out' >cf:a 2>cf:a
    bash -c 'echo out; echo error >&2; echo more >>/dev/stderr' >>cf:b 2>>cf:b
}

job_broken_pipe() {
    echo old >cf:a
    (find /missing /usr | head -n 3) >cf:a 2>&1 || true
}

job_killed_helper() {
    echo old >cf:a
    bash -c 'sleep 60 & /bin/echo result; kill $!; wait' >cf:a
}

# On an ordinary file no call fails with EINTR. Two processes write large values and one syncs, so that calls wait.
job_handled_signals() {
    perl -MTime::HiRes=ualarm -e '
        $SIG{CHLD} = sub {};
        $SIG{ALRM} = sub { ualarm 200 };
        $child = fork;
        ualarm 200;
        for (1 .. 30) {
            open my $out, ">", "cf:a" or die "open to write: $!";
            syswrite $out, "x" x 1000000 or die "write: $!";
            $out->sync or die "fsync: $!" if $child;
            close $out or die "close: $!";
            open my $in, "<", "cf:a" or die "open to read: $!";
            defined sysread $in, $_, 10 or die "read: $!";
        }
        1 while $child && wait < 0;
        $SIG{ALRM} = "IGNORE";
        exit($? >> 8)'
}

# Coreutils

edit_with() {
    seq 2000 >cf:a
    "$@" cp cf:a cf:b
    status "$@" cp cf:a ./cf:a
    "$@" mv cf:b cf:c
    "$@" truncate -s 100 cf:c
    "$@" truncate -s 5000 cf:c
    printf patch | "$@" dd of=cf:c bs=1 seek=50 conv=notrunc 2>/dev/null
    printf far | "$@" dd of=cf:sparse bs=1 seek=100000 2>/dev/null
    "$@" sort -r -o cf:a cf:a
    echo both | "$@" tee -a cf:a cf:d
    "$@" cat cf:a cf:d >>cf:e
    "$@" touch cf:empty cf:a
    "$@" cp cf:d cf:gone
    "$@" rm cf:gone
    "$@" cp -p cf:a "$SCRATCH/moved"
    "$@" mv "$SCRATCH/moved" cf:d
    "$@" stat -c '%n %s' cf:*
    "$@" ls
}
job_gnu_coreutils() { edit_with env; }
job_busybox_coreutils() { edit_with busybox; }
job_rust_coreutils() { edit_with rust; }

job_writers_of_separate_parts() {
    fill_part() { seq -f "$1%06g" 32768 | dd of=cf:a bs=64k seek=$((4 * $1)) conv=notrunc iflag=fullblock status=none; }
    truncate -s 1M cf:a
    together 'fill_part 0' 'fill_part 1' 'fill_part 2' 'fill_part 3'
}

job_a_file_is_itself() {
    echo text >cf:a
    status eval 'cat cf:a >>cf:a'
    exec 3<cf:a
    echo other >cf:a
    [[ cf:a -ef /dev/fd/3 ]]
}

job_pieces_and_archives() {
    seq 5000 >cf:a
    split -n 3 cf:a cf:part
    cat cf:part* | cmp - cf:a
    gzip -n cf:a
    gunzip -k cf:a.gz
    tar -cf ./cf:tar cf:part*
    rm cf:part*
    tar -xf ./cf:tar
    rm cf:tar
}

job_old_directories() {
    echo fresh >cf:a
    find "$PWD" -maxdepth 0 -newer "$SCRATCH/start" -printf 'changed since the start\n'
    find "$PWD" -maxdepth 0 -mtime +7 -exec rm -r {} +
}

# Open files

job_open_files() {
    python3 - <<'END'
import os, tempfile
from pathlib import Path

Path("cf:a").write_text("first")
with open("cf:a") as replaced:
    with tempfile.NamedTemporaryFile("w", dir=".", delete=False) as new:
        new.write("the second")
    os.replace(new.name, "cf:a")
    print(replaced.read(), os.fstat(replaced.fileno()).st_size, os.stat("cf:a").st_size)
with open("cf:a") as removed:
    os.remove("cf:a")
    print(removed.read(), os.listdir())
with open("cf:b", "w+b", buffering=0) as both:
    both.write(b"0123456789")
    both.truncate(4)
    os.pwrite(both.fileno(), b"x", 6)
    print(os.pread(both.fileno(), 20, 0), os.fstat(both.fileno()).st_size, both.seek(0, os.SEEK_END))
with open("cf:b", "a+b") as appender:
    print(appender.tell(), appender.write(b"end"), appender.seek(0), appender.read())
with open("cf:b", "rb") as reader:
    reader.read()
    with open("cf:b", "ab") as appender:
        appender.write(b"more")
    print(reader.read())
os.truncate("cf:b", 9)
END
}

# Logs

job_appenders() {
    local append='for i in $(seq 40); do echo "$BASH_SUBSHELL $i"; done'
    together "$append >>cf:log" "for n in 1 2 3; do $append >>cf:log; done" 'seq 40 | xargs -n 4 >>cf:log' \
        'perl -e "for (1 .. 40) { open F, q(>>cf:log); print F qq(perl \$_\n); close F }"'
    sort -o cf:log cf:log
}

job_reading_on_after_an_append() {
    echo 1 >cf:log
    exec 3<cf:log
    for tool in env busybox rust; do
        "$tool" cat <&3 | cat
        echo "after $tool" >>cf:log
    done
}

job_rotating_a_log() {
    exec 3>>cf:log
    echo one >&3
    mv cf:log cf:log.1
    echo two >&3
    exec 3>>cf:log
    echo three >&3
    await grep -qs three cf:log
    cp cf:log cf:log.2
    : >cf:log
    echo four >&3
    exec 3>&-
}

# The service waits for each line to reach the follower, so it never ends if tail -f stays silent.
follow_with() {
    echo 0 >cf:log
    : >"$SCRATCH/seen"
    "$@" cf:log >"$SCRATCH/seen" &
    bash -c 'for i in 1 2; do
        until grep -q $((i - 1)) "$0"; do sleep 0.02; done
        echo $i
    done; until grep -q 2 "$0"; do sleep 0.02; done' "$SCRATCH/seen" >>cf:log
    kill $!
    cat "$SCRATCH/seen"
}
job_gnu_tail() { follow_with tail -s 0.05 -f; }
job_busybox_tail() { follow_with busybox tail -s 0 -f; }

# Locks

count_in_python() {
    python3 -c 'import fcntl, sys
for _ in range(50):
    with open("cf:n", "r+") as file:
        getattr(fcntl, sys.argv[1])(file, fcntl.LOCK_EX)
        number = int(file.read())
        file.seek(0)
        file.write(str(number + 1))' "$1"
}

count_in_perl() {
    perl -e 'open F, "+<cf:n" or die $!;
        for (1 .. 50) { flock F, 2; seek F, 0, 0; $n = <F>; seek F, 0, 0; truncate F, 0; print F $n + 1; flock F, 8 }'
}

count_in_shell() { for _ in {1..20}; do flock cf:n sh -c 'printf %d $(($(cat cf:n) + 1)) >cf:n'; done; }

job_counting_under_flock() {
    printf 0 >cf:n
    together 'count_in_python flock' count_in_perl count_in_shell 'files-go count cf:n 50' 'files-go count cf:n 50'
    echo "counted $(<cf:n)"
}

job_counting_under_fcntl() {
    printf 0 >cf:n
    together 'count_in_python lockf' 'count_in_python lockf' 'java Copier count cf:n 200' 'java Copier count cf:n 200'
    echo "counted $(<cf:n)"
}

job_counting_in_separate_records() {
    count_in_record() {
        python3 -c 'import fcntl, os, sys
file, start = os.open("cf:n", os.O_RDWR), 4 * int(sys.argv[1])
for _ in range(100):
    fcntl.lockf(file, fcntl.LOCK_EX, 4, start)
    os.pwrite(file, b"%3d" % (int(os.pread(file, 4, start)) + 1), start)
    fcntl.lockf(file, fcntl.LOCK_UN, 4, start)' "$1"
    }
    printf '%3d\n' 0 0 0 >cf:n
    together 'count_in_record 0' 'count_in_record 1' 'count_in_record 2' 'count_in_record 2'
    cat cf:n
}

job_flock_idioms() {
    echo old >cf:a
    (flock 9 && echo NEW >cf:a) 9>cf:a
    (flock 9 && echo appended >&9) 9>>cf:a
    cat cf:a
    exec 9<cf:a
    flock -s 9
    echo replaced >cf:a
    status flock -n -s cf:a true
    status flock -n cf:a true
    status flock -w 0.1 cf:a true
    exec 9<&-
    status flock -n cf:a true
    status flock -F cf:a sh -c 'kill -9 $$'
    status flock cf:a true
}

job_byte_range_locks() {
    echo 0123456789 >cf:a
    python3 - <<'END'
import fcntl, os, struct

def ask(start):
    """What another process finds in its way at that byte."""
    if os.fork() == 0:
        question = struct.pack("hhqqi4x", fcntl.F_WRLCK, 0, start, 1, 0)
        print(struct.unpack("hhqqi4x", fcntl.fcntl(os.open("cf:a", os.O_RDWR), fcntl.F_GETLK, question))[:4], flush=True)
        os._exit(0)
    os.wait()

file = open("cf:a", "r+")
fcntl.lockf(file, fcntl.LOCK_EX, 8, 0)
fcntl.lockf(file, fcntl.LOCK_UN, 2, 2)
fcntl.lockf(file, fcntl.LOCK_SH, 2, 6)
for start in 0, 2, 4, 6, 8:
    ask(start)
open("cf:a").close()  # Closing any descriptor releases the process's locks.
ask(0)
fcntl.fcntl(file, fcntl.F_OFD_SETLK, struct.pack("hhqqi4x", fcntl.F_WRLCK, 0, 0, 0, 0))
open("cf:a").close()  # That does not hold for the lock of an open file description.
ask(0)
file.close()
ask(0)
END
}

# Editors, and tools that keep trees in step

job_editors() {
    seq 20 >cf:a
    sed -i s/1/one/ cf:a
    busybox sed -i s/2/two/ cf:a
    perl -pi -e s/3/three/ cf:a
    perl -pi.old -e s/4/four/ cf:a
    vim -u NONE -i NONE -N -es -c '%s/5/five/' -c write -c '%s/6/six/' -c wq cf:a
    vim -u NONE -i NONE -N -es -c 'normal inew' -c wq cf:b
}

job_rsync() {
    mkdir "$SCRATCH/from"
    seq 30000 | tee "$SCRATCH/from/cf:a" >"$SCRATCH/from/cf:b"
    echo extra >cf:extra
    rsync -a --delete "$SCRATCH/from/" .
    sed -i s/^15000/changed/ "$SCRATCH/from/cf:a"
    rsync -a --inplace --no-whole-file "$SCRATCH/from/" .
    echo more >>"$SCRATCH/from/cf:b"
    rsync -a --append "$SCRATCH/from/" .
    rsync -a ./ "$SCRATCH/back"
    diff -r "$SCRATCH/from" "$SCRATCH/back"
    echo "a second pass copies: $(rsync -ai ./ "$SCRATCH/back" | grep -c '^>')"
}

job_git() {
    export GIT_DIR=$SCRATCH/git GIT_WORK_TREE=$PWD GIT_CONFIG_GLOBAL=/dev/null
    git init -q -b main
    seq 30000 >cf:a
    echo one >cf:b
    git add .
    git -c user.name=Test -c user.email=test@example.org commit -qm First
    echo two >cf:b
    echo more >>cf:a
    git status --short
    git diff
    git checkout -q .
    git status --short
}

# Databases

insert_rows() { seq -f "INSERT INTO t VALUES ($1, %g);" 25 | sqlite3 -bail -cmd '.timeout 60000' "${@:2}" cf:db >/dev/null; }

job_sqlite3_writers() {
    sqlite3 cf:db 'CREATE TABLE t (writer, n)'
    together 'insert_rows 1' 'insert_rows 2' 'insert_rows 3' 'insert_rows 4'
    together 'insert_rows 5 -cmd "PRAGMA journal_mode = TRUNCATE"' 'insert_rows 6 -cmd "PRAGMA journal_mode = PERSIST"'
    sqlite3 cf:db 'BEGIN' 'DELETE FROM t' 'ROLLBACK' 'VACUUM' 'PRAGMA integrity_check' 'SELECT count(*), sum(n) FROM t'
    rm -f cf:db*
}

# The connections of one process share their locks, and SQLite takes each through just one of their descriptors.
job_sqlite3_threads() {
    sqlite3 cf:db 'CREATE TABLE t (n)'
    python3 - <<'END'
import sqlite3
from concurrent.futures import ThreadPoolExecutor

def insert_rows(_):
    connection = sqlite3.connect("cf:db", timeout=60, isolation_level=None)
    for _ in range(20):
        connection.execute("INSERT INTO t VALUES (zeroblob(900))")

list(ThreadPoolExecutor(4).map(insert_rows, range(4)))
END
    sqlite3 cf:db 'PRAGMA integrity_check' 'SELECT count(*) FROM t'
    rm cf:db
}

# A small cache makes sqlite3 write to the database before it commits.
job_sqlite3_killed() {
    sqlite3 cf:db 'CREATE TABLE t AS SELECT value AS n, zeroblob(500) FROM generate_series(1, 1000)'
    status sqlite3 cf:db 'PRAGMA cache_size = 5' BEGIN 'UPDATE t SET n = 0' '.system kill -9 $PPID'
    sqlite3 cf:db 'PRAGMA integrity_check' 'SELECT sum(n) FROM t'
    rm -f cf:db* .unsaved.*
}

# The mount may refuse WAL mode, but the database must go on working.
job_sqlite3_wal() {
    sqlite3 cf:db 'CREATE TABLE t (n)' 'INSERT INTO t VALUES (1)'
    sqlite3 cf:db 'PRAGMA journal_mode = WAL' 'SELECT * FROM t' >/dev/null 2>&1 || true
    sqlite3 cf:db 'INSERT INTO t VALUES (2)'
    sqlite3 cf:db 'PRAGMA integrity_check' 'SELECT sum(n) FROM t'
    rm -f cf:db*
}

job_duckdb() {
    python3 - <<'END'
import duckdb

with duckdb.connect("./cf:db") as db:
    db.execute("CREATE TABLE t AS SELECT range AS n FROM range(50000)")
with duckdb.connect("./cf:db") as db:
    db.execute("DELETE FROM t WHERE n % 2 = 0; CHECKPOINT; COPY t TO './cf:t.parquet'; COPY t TO './cf:t.csv'")
    for source in "t", "'./cf:t.parquet'", "'./cf:t.csv'":
        print(db.execute(f"SELECT sum(n) FROM {source}").fetchall())
END
    rm cf:db
}

if (($# == 0)); then
    compgen -A function job_ | cut -c5-
else
    "job_$1"
    find . -type f -exec cksum {} + | sort -k 3
fi
