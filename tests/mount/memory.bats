#!/usr/bin/env bats
# The daemon's memory does not grow with what programs look at or hold open.

load helpers

names_fit() { (($(status_value names_memory_bytes) < 34 * 1024 * 1024)); }

@test "the kernel is made to forget names" {
    # Long keys make few nodes weigh much.
    awk 'BEGIN { while (length(tail) < 8000) tail = tail "0123456789"
                 for (i = 0; i < 6000; i++) printf "put %05d%s cf:c v\n", i, tail }' >"$TABLE/.ctl"
    assert_equal "$(find "$TABLE" -type f -size -2 | wc -l)" 6000
    wait_until names_fit
    perl -e 'for (glob "$ARGV[0]/*") { -e "$_/cf:missing" and die }' "$TABLE"
    wait_until names_fit
}

@test "open files take bounded memory, and lose nothing by it" {
    python3 - "$ROW" "$MNT/.status" <<'END'
import os, sys
def value(number): return bytes([number]) * 1000000
def memory(): return next(int(line.split()[1]) for line in open(sys.argv[2]) if line.startswith('open_files_memory'))
paths = [f'{sys.argv[1]}/one:{number}' for number in range(40)]
files = [open(path, 'wb', buffering=0) for path in paths]
for start in range(0, 1000000, 250000):
    for number, file in enumerate(files):
        file.write(value(number)[start:start + 250000])
assert memory() < 16 << 20
for file in files: file.close()
files = [open(path, 'rb') for path in paths]
assert memory() < 16 << 20
for number, file in enumerate(files): assert file.read() == value(number)
END
}

@test "an idle daemon does not run" {
    echo v >"$ROW/cf:c"
    switches() { awk '/ctxt_switches/ { sum += $2 } END { print sum }' "/proc/$DAEMON_PID/task/$DAEMON_PID/status"; }
    is_still() {
        local before
        before=$(switches)
        sleep 0.3
        [[ $(switches) == "$before" && $(<"/proc/$DAEMON_PID/stat") == *") S "* ]]
    }
    wait_until is_still
}

@test "listings that are left half read hold no memstores" {
    remount -o memory=8M
    local held=() round fd
    for round in {1..12}; do
        seq 5000 | awk -v round="$round" '{ printf "put k%06d cf:n %0200d\n", $1, round }' >"$TABLE/.ctl"
        exec {fd}< <(perl -e '$| = 1; opendir D, $ARGV[0] or die; scalar readdir D; print "$$\n"; sleep 60' "$TABLE" 3>&-)
        read -r "held[round]" <&"$fd"
        ctl "$TABLE" flush
    done
    local bytes
    bytes=$(status_value memory_bytes)
    kill "${held[@]}"
    ((bytes <= 8 << 20))
}
