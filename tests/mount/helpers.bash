# shellcheck shell=bash disable=SC2034
# What the tests through a mount share. A test file begins with `load helpers`, and each of its tests then has
#
#   WORK   a directory of its own, outside the mount      DATA    the store's address
#   MNT    a fresh mount of that store                    TABLE   its table `t`: cf keeps 10 versions, one keeps 1
#   ROW    the empty row `r` of that table
#
# A file that needs another start defines its own setup(), which calls prepare_paths first.

bats_require_minimum_version 1.5.0
: "${BATS_TEST_TIMEOUT:=120}"
: "${CELLFS:=$BATS_TEST_DIRNAME/../../build/tools/cellfs}"
export CELLFS LC_ALL=C.UTF-8

# The address of an empty store. To run the same tests on another kind of store, name a file in CELLFS_TEST_STORE
# that defines this function anew, and sets STORE_OPTIONS to what each mount of it needs.
store_address() { echo "$WORK/data"; }
STORE_OPTIONS=()
# shellcheck disable=SC1090
[[ -z ${CELLFS_TEST_STORE:-} ]] || source "$CELLFS_TEST_STORE"

prepare_paths() {
    WORK=$BATS_TEST_TMPDIR
    DATA=$(store_address)
    MNT=$WORK/mnt
    TABLE=$MNT/default/t
    ROW=$TABLE/r
    # A daemon has no terminal, so what a sanitizer finds in it goes to files, which teardown looks for.
    export ASAN_OPTIONS=${ASAN_OPTIONS:-}:log_path=$WORK/sanitizer
    export UBSAN_OPTIONS=${UBSAN_OPTIONS:-}:log_path=$WORK/sanitizer
    export TSAN_OPTIONS=${TSAN_OPTIONS:-}:log_path=$WORK/sanitizer
}

setup() {
    prepare_paths
    mount_store
    ctl "$MNT" "create 't', {NAME => 'cf', VERSIONS => 10}, 'one'"
    mkdir "$ROW"
}

teardown() { unmount_all; }

# Fails if a mount under WORK will not end, or if a sanitizer has reported.
unmount_all() {
    local failed=0 point report
    cd /
    while read -r point; do
        timeout 30 "$CELLFS" unmount "$point" && continue
        failed=1
        fusermount3 -uz "$point"
        if grep -qaF "$WORK" "/proc/${DAEMON_PID:-0}/cmdline" 2>/dev/null; then kill -9 "$DAEMON_PID"; fi
    done < <(awk -v under="$WORK/" 'index($5, under) == 1 && / - fuse/ { print $5 }' /proc/self/mountinfo)
    awk -v under="$WORK/" 'index($5, under) == 1 { print $5 }' /proc/self/mountinfo | xargs -r umount -l
    for report in "$WORK"/sanitizer.*; do
        [[ -e $report ]] || continue
        cat "$report"
        failed=1
    done
    return $failed
}

# mount_store [ARGUMENT...]: mounts DATA on MNT, and sets DAEMON_PID.
# shellcheck disable=SC2120
mount_store() {
    timeout 60 "$CELLFS" mount "$DATA" "$MNT" "${STORE_OPTIONS[@]}" "$@" || return
    DAEMON_PID=$(status_value pid)
}

unmount_store() { timeout 60 "$CELLFS" unmount "$MNT"; }

# shellcheck disable=SC2120
remount() { unmount_store && mount_store "$@"; }

# Kills the daemon as a crash would, and mounts again.
crash_and_remount() { kill -9 "$DAEMON_PID" && mount_store; }

# ctl DIRECTORY COMMAND...: writes the commands to its .ctl, prints the replies, and fails if a command does.
ctl() {
    local fd result=0
    exec {fd}<>"$1/.ctl"
    printf '%s\n' "${@:2}" >&"$fd" || result=$?
    cat <&"$fd"
    exec {fd}>&-
    return $result
}

status_value() { awk -v name="$1" '$1 == name { print $2 }' "$MNT/.status"; }
last_error() { tail -n 1 "$MNT/.errors"; }

# attribute NAME PATH: the value of user.NAME.
attribute() { getfattr --absolute-names --only-values -n "user.$1" "$2"; }

# A directory's names on one line, in the order in which it gives them. A failure is printed as well, because
# "$(listing DIRECTORY)" in an argument loses the status, and would otherwise look like an empty directory.
listing() {
    local names
    names=$(find "$1/" -mindepth 1 -maxdepth 1 -printf '%f\n') || { echo "cannot list $1" && return 1; }
    echo "${names//$'\n'/ }"
}

# wait_until COMMAND...: repeats it until it succeeds, for at most 20 seconds.
wait_until() {
    local deadline=$((SECONDS + 20))
    until "$@"; do
        ((SECONDS < deadline)) || { echo "never true: $*" >&2 && return 1; }
        sleep 0.02
    done
}

# assert_equal ACTUAL EXPECTED
assert_equal() {
    [[ $1 == "$2" ]] || { printf 'expected: %s\n     got: %s\n' "${2:0:2000}" "${1:0:2000}" >&2 && return 1; }
}

# assert_contains TEXT PART
assert_contains() {
    [[ $1 == *"$2"* ]] || { printf 'expected to find: %s\n in: %s\n' "$2" "${1:0:2000}" >&2 && return 1; }
}

# assert_fails PART COMMAND...: it fails, with PART in its message.
assert_fails() {
    local said
    if said=$("${@:2}" 2>&1); then
        echo "should have failed: ${*:2}" >&2
        return 1
    fi
    assert_contains "$said" "$1"
}

# assert_silent COMMAND...: it succeeds and prints nothing.
assert_silent() {
    local said
    said=$("$@" 2>&1) || { echo "failed: $*: $said" >&2 && return 1; }
    assert_equal "$said" ""
}

# put PATH TEXT: `echo TEXT > PATH` as a command, for assert_fails.
put() { echo "$2" >"$1"; }

version_count() { attribute version_count "$1"; }

# put_rows COUNT: rows k000001 and up in TABLE, each with its number in cf:n.
put_rows() { seq "$1" | awk '{ printf "put k%06d cf:n %d\n", $1, $1 }' >"$TABLE/.ctl"; }

# is_gone PATH...: each of them fails with ENOENT. `[[ ! -e PATH ]]` would also pass on EIO or a dead mount.
is_gone() {
    local path
    for path; do
        [[ $(stat -L -- "$path" 2>&1) == *": No such file or directory" ]] || return 1
    done
}
