# shellcheck shell=bash disable=SC2016,SC2034
# What compare.bats needs beyond tests/mount/helpers.bash.

LONG=$((${#CELLFS_LONG} > 0))
LARGEST_CELL=$((64 << 20))
[[ -z ${CELLFS_TEST_STORE:-} ]] || LARGEST_CELL=$((9 << 20))
# The seconds after which one reader or job counts as hung.
export PATIENCE=${PATIENCE:-$((LONG ? 1200 : 120))}

# Puts the programs that the readers and jobs call on PATH.
setup_file() {
    local bin=$BATS_FILE_TMPDIR/bin
    export PROGRAMS=$BATS_TEST_DIRNAME/programs CLASSPATH=$bin
    mkdir "$bin"
    go build -o "$bin/files-go" "$PROGRAMS/files.go"
    javac -d "$bin" "$PROGRAMS/Copier.java"
    printf '#!/bin/sh\nexec coreutils "$@"\n' >"$bin/rust"
    chmod +x "$bin/rust"
    PATH=$bin:$("$BATS_TEST_DIRNAME/../interop/python.sh" --bin):$PATH
}

teardown() {
    [[ -z ${WRITER_PID:-} ]] || stop_writer || true
    unmount_all
}

# text SIZE LETTER: that many bytes, in lines that begin with the letter.
text() { seq -f "$2%098.0f" $(($1 / 100 + 1)) | head -c "$1"; }

# fill_table ROWS [WIDTH]: imports rows from k000001 on. They are also left in WORK/rows.csv, as a scan gives them.
fill_table() {
    awk -v rows="$1" -v width="${2:-20}" 'BEGIN {
        while (length(padding) < width) padding = padding "abcdefghij"
        print "row,cf:n,cf:text"
        for (i = 1; i <= rows; i++) printf "k%06d,%d,%s%d\n", i, i, padding, i }' >"$WORK/rows.csv"
    cp "$WORK/rows.csv" "$TABLE/.import/"
}

# keep_copy FILE SOURCE: the next comparison reads FILE, and an ordinary file of the same name with SOURCE's bytes.
keep_copy() {
    local copy
    copy=$(mktemp -d -p "$WORK")/${1##*/}
    dd if="$2" of="$copy" bs=1M status=none
    printf '%s\t%s\n' "$1" "$copy" >>"$WORK/copies"
}

keep_copies() {
    local file
    for file; do keep_copy "$file" "$file"; done
}

# compare_readers ARGUMENT...: runs readers.py on the files kept since the last call. Each read of a cluster takes
# long, so there it runs only the picked readers.
compare_readers() {
    WORK=$WORK python3 "$BATS_TEST_DIRNAME/readers.py" "$@" ${CELLFS_TEST_STORE:+--picked} <"$WORK/copies" 3>&-
    rm "$WORK/copies"
}

# start_writer SIZE SIZE FILE...: keeps replacing the cell one:v, or WRITTEN, with two values of these sizes in turn.
# Each FILE may be read in either state.
start_writer() {
    local cell=${WRITTEN:-$ROW/one:v} value
    text "$1" a >"$WORK/a"
    text "$2" b >"$WORK/b"
    for value in a b; do
        cp "$WORK/$value" "$cell"
        keep_copies "${@:3}"
    done
    bash -ec 'cd "$0"; until [[ -e enough ]]; do cp a "$1"; cat b >"$1"; done' "$WORK" "$cell" 3>&- &
    WRITER_PID=$!
}

# Fails if a write did.
stop_writer() {
    local pid=$WRITER_PID
    WRITER_PID=''
    touch "$WORK/enough"
    wait "$pid"
}

# run_job NAME DIRECTORY: prints what the job prints in that new directory, and its status.
run_job() {
    local scratch
    scratch=$(mktemp -d -p "$WORK")
    touch -r "$WORK/start" "$scratch/start"
    mkdir -p "$2"
    SCRATCH=$scratch timeout -k5 "$PATIENCE" env -C "$2" "$BATS_TEST_DIRNAME/jobs.sh" "$1" 2>&1 </dev/null 3>&- &&
        echo "the job succeeded"
}

# compare_jobs [NAME...]: those jobs, or all. What a job prints in an ordinary directory is kept for later tests.
compare_jobs() {
    local names=("$@") name expected failed=0
    (($# > 0)) || mapfile -t names < <("$BATS_TEST_DIRNAME/jobs.sh")
    ((${#names[@]} > 0))
    touch "$WORK/start"
    sleep 0.02 # The clock of file times must move on.
    for name in "${names[@]}"; do
        expected=$BATS_FILE_TMPDIR/$name.printed
        [[ -e $expected ]] || run_job "$name" "$WORK/ordinary/$name" >"$expected" || true
        run_job "$name" "$TABLE/$name" >"$WORK/printed" || { echo "$name failed" && failed=1; }
        diff -u --label "$name in an ordinary directory" --label "$name on the mount" "$expected" "$WORK/printed" || failed=1
    done
    return $failed
}

# Runs the readers and jobs that depend most on how the daemon sees its callers, or with CELLFS_LONG all.
compare_briefly() {
    local jobs=(bash broken_pipe handled_signals counting_under_flock flock_idioms gnu_tail open_files sqlite3_writers)
    ((!LONG)) || jobs=()
    start_writer 20000 9000 "$ROW/one:v" "$TABLE/.scan/rows.csv"
    compare_readers stream copy answer --picked --rounds "$((LONG ? 50 : 5))"
    stop_writer
    compare_jobs "${jobs[@]}"
}

has_ended() { [[ ! -e /proc/$1 || $(cat "/proc/$1/stat") == *") Z "* ]]; }

# restart_daemon COMMAND... -- [OPTION...]: mounts again with these options, and the daemon runs under the command.
restart_daemon() {
    local command=()
    ((EUID == 0)) || skip "only root can start such a daemon"
    while [[ $1 != -- ]]; do
        command+=("$1")
        shift
    done
    unmount_store
    "${command[@]}" "$CELLFS" mount "$DATA" "$MNT" -f "${STORE_OPTIONS[@]}" "${@:2}" 3>&- &
    DAEMON_PID=$!
    wait_until test -d "$TABLE"
    mkdir -p "$ROW"
}

# What follows checks the places where a mount differs from an ordinary directory on purpose.

a_value_in_the_making_is_hidden() {
    echo old >"$ROW/cf:pair"
    bash -c '{ /bin/echo first; cat "$0" >&2; /bin/echo second; } >"$0"' "$ROW/cf:pair" 2>"$WORK/meanwhile"
    assert_equal "$(cat "$WORK/meanwhile" "$ROW/cf:pair")" $'old\nfirst\nsecond'
}

a_killed_writer_changes_nothing() {
    echo old >"$ROW/cf:kept"
    run -137 python3 -c 'import os, sys
os.write(os.open(sys.argv[1], os.O_WRONLY | os.O_TRUNC), b"half")
os.kill(os.getpid(), 9)' "$ROW/cf:kept"
    wait_until grep -qs half "$ROW/.unsaved.cf:kept"
    assert_equal "$(<"$ROW/cf:kept")" old
}

# A shell blocks signals while it forks, and a signal that comes then leaves no trace in /proc.
a_writer_killed_by_a_delayed_signal_changes_nothing() {
    run -143 perl -MPOSIX -e 'open F, ">", $ARGV[0] or die; syswrite F, "late";
        $term = POSIX::SigSet->new(SIGTERM); sigprocmask(SIG_BLOCK, $term); kill TERM, $$; sigprocmask(SIG_UNBLOCK, $term)' "$ROW/cf:kept"
    wait_until grep -qs late "$ROW/.unsaved.cf:kept"
    assert_equal "$(<"$ROW/cf:kept")" old
}

# The script signals timeout as its timer would, at a moment that does not depend on the machine's speed.
a_script_that_times_out_imports_nothing() {
    run -124 bash -c 'timeout 60 bash -c "/bin/echo row,cf:a; /bin/echo half,1; kill -ALRM \$PPID; sleep 60; echo rest,2" >"$0"
        exit' "$TABLE/.import/a.csv"
    wait_until grep -q a.csv "$MNT/.errors"
    is_gone "$TABLE/half"
}

workers_read_their_own_replies() {
    bash -c 'for worker in 1 2 3 4; do
        for _ in {1..20}; do echo "add r cf:sum 1" >"$0"; cat "$0"; done >"$1.$worker" &
    done; wait' "$TABLE/.ctl" "$WORK/replies"
    assert_equal "$(awk '{ print $NF }' "$WORK"/replies.* | sort -n | xargs)" "$(seq 80 | xargs)"
}

check_differences() {
    a_value_in_the_making_is_hidden
    a_killed_writer_changes_nothing
    a_writer_killed_by_a_delayed_signal_changes_nothing
    a_script_that_times_out_imports_nothing
    workers_read_their_own_replies
}
