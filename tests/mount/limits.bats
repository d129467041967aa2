#!/usr/bin/env bats
# Input past a limit is refused in bounded time and memory, changes nothing, and leaves the daemon serving.
# shellcheck disable=SC2016

# bats file_tags=directory
load helpers

# peak_is_under MIB [STATUS_FILE]: of the daemon's resident memory since the last call. A sanitizer's own would swamp it.
peak_is_under() {
    local peak
    peak=$(awk '$1 == "VmHWM:" { print int($2 / 1024) }' "${2:-/proc/$DAEMON_PID/status}")
    echo 5 >"/proc/$DAEMON_PID/clear_refs"
    echo "peak $peak MiB"
    grep -qa '__[at]san_' "$CELLFS" || ((peak < $1))
}

# refused CAUSE MIB PATH COMMAND...: writing the command's output to PATH fails, and .errors has the cause.
refused() {
    run ! timeout 60 dd of="$3" bs=1M iflag=fullblock status=none < <("${@:4}" 3>&-)
    ((status == 1))
    assert_contains "$(last_error)" "$1"
    peak_is_under "$2"
}

# endless START [CHARACTER]
endless() { printf %b "$1" && tr '\0' "${2:-x}" </dev/zero; }
repeat() { head -c "$1" /dev/zero | tr '\0' "$2"; }

assert_unharmed() {
    echo v >"$ROW/cf:after"
    assert_equal "$(cat "$TABLE/.scan/rows.csv")" $'row,cf:after\nr,v'
}

@test "endless input ends at a limit" {
    refused "64 MiB" 64 "$ROW/cf:c" endless ''
    refused "257 MiB" 320 "$TABLE/.ctl" endless 'put r cf:c '
    refused "MiB" 200 "$TABLE/.import/a.csv" endless 'row,cf:c\nr,'
    refused "MiB" 200 "$TABLE/.import/a.jsonl" endless '{"row":"r","cf:c":"'
    refused "MiB" 200 "$ROW/.json" endless '{"cf:c":"'
    assert_unharmed
}

@test "deep nesting and endless lists end at a limit" {
    refused "deep" 64 "$TABLE/.ctl" echo "scan {COLUMNS => $(repeat 100000 '[')"
    refused "deep" 64 "$TABLE/.ctl" echo "scan FILTER => \"$(repeat 100000 '(')\""
    refused "deep" 64 "$ROW/.json" endless '{"cf:c":' '['
    refused "deep" 64 "$TABLE/.import/a.jsonl" endless '{"row":"r","cf:c":' '['
    refused "fields" 100 "$TABLE/.import/a.csv" endless 'row,cf:c\nr' ,
    refused "at most" 64 "$MNT/.ctl" echo "create 'u', 'cf', {NUMREGIONS => 2000000000, SPLITALGO => 'UniformSplit'}"
    assert_unharmed
}

@test "a key of 64 KiB is taken, and one byte more is refused, through every entrance" {
    key=$(repeat 65536 k)
    for place in "${key}k cf:c" "r cf:${key}k"; do
        read -r row column <<<"$place"
        refused "64 KiB" 64 "$TABLE/.ctl" echo "put $row $column v"
        refused "64 KiB" 64 "$TABLE/.import/a.csv" printf 'row,%s\n%s,v\n' "$column" "$row"
        refused "64 KiB" 64 "$TABLE/.import/a.jsonl" printf '{"row":"%s","%s":"v"}\n' "$row" "$column"
    done
    refused "64 KiB" 64 "$ROW/.json" printf '{"cf:%sk":"v"}\n' "$key"
    assert_unharmed
    echo "put $key cf:$key v" >"$TABLE/.ctl"
    assert_equal "$(cat "$TABLE"/k*/cf:k*)" v
}

# hoard NAME MIB: opens NAME0, NAME1... and writes that much to each until one fails. With all of them still open,
# it writes a cell that needs a new log file. Prints how many it filled, and the error. Then it is killed, which moves
# its bytes into the store, so it saves the daemon's memory figures first.
hoard() {
    perl -e '($name, $mib, $table, $pid, $figures) = @ARGV; $value = "x" x ($mib * 2**20);
        sub finish { print "$n $!\n"; open F, ">", "$table/.ctl" and syswrite F, "flush\ndeleteall other\n" or die $!;
                     system "cp", "/proc/$pid/status", $figures; kill 9, $$ }
        for ($n = 0; $n < 2000; $n++) {
            open $file[$n], ">", "$name$n" or finish;
            $at = 0; $at += syswrite($file[$n], $value, length $value, $at) || finish while $at < length $value }
        die "never refused"; BEGIN { $| = 1 }' "$1" "$2" "$TABLE" "$DAEMON_PID" "$WORK/figures"
}

@test "a client that fills many cells without closing them cannot use up the daemon's descriptors" {
    prlimit --pid "$DAEMON_PID" --nofile=200:200
    ctl "$TABLE" "put other cf:c v"
    run -137 hoard "$ROW/cf:" 0.25
    assert_contains "$output" "Too many open files"
    peak_is_under 64 "$WORK/figures"
    assert_unharmed
}

@test "a client that fills many cells without closing them is refused before the disk is full" {
    ((EUID == 0)) || skip "only root can mount a small filesystem"
    unmount_store
    DATA=$WORK/disk
    mkdir "$DATA"
    mount -t tmpfs -o size=400m none "$DATA"
    mount_store
    ctl "$MNT" "create 't', 'cf'" "put 't', other, cf:c, v"
    mkdir "$ROW"
    run -137 hoard "$ROW/cf:" 4
    assert_contains "$output" "No space left"
    peak_is_under 64 "$WORK/figures"
    wait_until put "$ROW/cf:after" v
    assert_unharmed
}
