#!/usr/bin/env bats
# A store on a small real filesystem that fills up. Mounting one needs root.
# shellcheck disable=SC2016,SC2317

# bats file_tags=directory
load helpers

KINDS=${CELLFS_FILESYSTEMS:-tmpfs ext4}

setup() {
    prepare_paths
    ((EUID == 0)) || skip "only root can mount a small filesystem"
    DISK=$WORK/disk DATA=$WORK/disk/data
    mkdir "$DISK"
    RANDOM=${CELLFS_SEED:-1}
}

teardown() {
    [[ -z ${GREEDY_PID:-} ]] || { kill "$GREEDY_PID" && wait "$GREEDY_PID"; } || true
    GREEDY_PID=
    unmount_all
}

# on_disks MIB FUNCTION: runs it with a fresh store on each kind of filesystem.
on_disks() {
    local kind
    for kind in $KINDS; do
        echo "on $kind"
        if [[ $kind == tmpfs ]]; then
            mount -t tmpfs -o "size=$1m,nr_inodes=256" none "$DISK"
        elif [[ $kind == btrfs ]]; then
            rm -f "$WORK/image"
            truncate -s "$(($1 + 6))M" "$WORK/image"
            mkfs.btrfs -q --mixed "$WORK/image" >/dev/null
            mount -o loop "$WORK/image" "$DISK"
        else
            rm -f "$WORK/image"
            mkfs.ext4 -q -m 0 -b 4096 -N 256 "$WORK/image" "$(($1 + 6))M"
            mount -o loop "$WORK/image" "$DISK"
        fi
        mount_store
        ctl "$MNT" "create 't', 'cf'" >/dev/null
        mkdir "$ROW"
        rm -rf "$WORK/expected" && mkdir "$WORK/expected"
        "$2"
        unmount_store
        "$CELLFS" check "$DATA"
        teardown
    done
}

free_kib() { df -k --output=avail "$DISK" | tail -n 1; }
data_kib() { du -sk "$DATA" | cut -f1; }

# keep NAME BYTES: stores random text in ROW/cf:NAME as a shell does, blind to close, and outside if that succeeds.
keep() {
    local text
    text=$(head -c $(($2 * 3 / 4)) /dev/urandom | base64 -w0)
    echo "$text" >"$ROW/cf:$1" && echo "$text" >"$WORK/expected/cf:$1"
}

assert_kept() { diff -r "$WORK/expected" "$ROW"; }
assert_full() { assert_fails "No space left" put "$ROW/cf:refused" v && grep -q "refused.*is full" "$MNT/.errors"; }

# Writes cells in key order until not even a small one fits.
fill_through_mount() (
    trap - DEBUG
    number=1000
    for size in 400000 40000 4000; do
        for _ in 1 2; do # a refusal starts a flush, which gives back the room of the log
            while keep $((number++)) $((size / 2 + RANDOM * size / 32768)) 2>"$WORK/said"; do :; done
            assert_contains "$(<"$WORK/said")" "No space left"
            echo flush >"$TABLE/.ctl"
        done
    done
)

fill_from_outside() {
    assert_fails "No space left" dd if=/dev/zero of="$DISK/filler" bs=64k oflag=append conv=notrunc
}

# A program that goes on taking each block that is freed.
start_greedy_filler() {
    fill_from_outside
    perl -e 'open F, ">>", $ARGV[0] or die; syswrite F, "x" x 4096 or select undef, undef, undef, 0.02 while 1' \
        "$DISK/filler" 3>&- &
    GREEDY_PID=$!
}

forget() { rm "${@/#/$ROW/}" && rm "${@/#/$WORK/expected/}"; }

@test "filled through the mount, it keeps each write that succeeded, and deleting makes room" {
    check() {
        fill_through_mount
        (($(du -sk "$WORK/expected" | cut -f1) > 6000))
        assert_fails "No space left" keep refused 400000
        printf '{"cf:a":"%0200000d","cf:b":"%0200000d"}' 0 0 >"$WORK/object"
        assert_fails "No space left" bash -c 'printf %s "$(<"$0")" >"$1"' "$WORK/object" "$ROW/.json"
        assert_kept
        crash_and_remount
        assert_kept
        ctl "$TABLE" major_compact
        local before names
        before=$(data_kib)
        mapfile -t names < <(find "$WORK/expected" -name '*[0-6]' -printf '%f\n')
        forget "${names[@]}"
        ctl "$TABLE" major_compact
        (($(data_kib) < before - 2000))
        keep again 400000
        assert_kept
    }
    on_disks 24 check
}

@test "a full table of many regions can still be compacted" {
    check() {
        local row
        ctl "$TABLE" "alter COMPACTION_ENABLED => false" split\ r{11..40} >/dev/null
        for row in r{11..40}; do
            mkdir "$TABLE/$row"
            ROW=$TABLE/$row keep v 900000 2>/dev/null || break
            ctl "$TABLE" flush
        done
        assert_contains "$(last_error)" "is full"
        ctl "$TABLE" major_compact
    }
    on_disks 24 check
}

@test "filled by another program, it refuses writes, serves reads, mounts, and drops a table to go on" {
    check() {
        ctl "$MNT" "create 'old', 'cf'" >/dev/null
        mkdir "$MNT/default/old/r"
        for n in 1 2 3 4; do head -c 3M /dev/urandom >"$MNT/default/old/r/cf:$n"; done
        keep flushed 100000
        ctl "$MNT" "flush 'old'" "flush 't'"
        keep logged 100000
        keep doomed 100
        fill_from_outside
        assert_full
        assert_fails "No space left" put "$TABLE/.ctl" "put r cf:refused v"
        assert_fails "No space left" cp <(printf 'row,cf:refused\nr,v\n') "$TABLE/.import/a.csv"
        assert_kept
        for restart in crash_and_remount remount; do
            $restart
            fill_from_outside
            assert_full
            assert_kept
        done
        forget cf:doomed
        ctl "$MNT" "disable 'old'" "drop 'old'"
        wait_until keep again 100000
        assert_kept
    }
    on_disks 48 check
}

@test "filled by another program, rm and major_compact make room" {
    check() {
        for n in 1 2 3 4; do keep "$n" 2000000; done
        keep small 100000
        ctl "$TABLE" flush
        fill_from_outside
        forget cf:{1..4}
        ctl "$TABLE" major_compact
        wait_until keep again 100000
        assert_kept
    }
    on_disks 40 check
}

@test "a flush that cannot fit leaves the room for deleting, even beside a program that takes all it can" {
    flush_failed() { grep -q 'flush.*No space' "$MNT/.errors"; }
    check() {
        ctl "$MNT" "create 'old', 'cf'" >/dev/null
        for n in 1 2 3 4; do keep "$n" 1000000; done
        remount
        for n in 5 6 7; do keep "$n" 1000000; done
        start_greedy_filler
        assert_full
        wait_until flush_failed
        for n in 1 2 3; do
            forget "cf:$n"
            fill_from_outside
        done
        ctl "$MNT" "disable 'old'"
        fill_from_outside
        ctl "$MNT" "drop 'old'"
        assert_kept
    }
    on_disks 40 check
}

@test "what a write accepted is stored, even if the disk fills before the close" {
    check() {
        head -c 5M /dev/urandom >"$WORK/expected/cf:large"
        echo v >"$WORK/expected/cf:small"
        perl -e '($from, $row, $filler) = @ARGV; undef $/;
            for $name ("cf:small", "cf:large") {
                open IN, "<", "$from/$name" and open $out{$name}, ">", "$row/$name" or die $!;
                syswrite $out{$name}, <IN> or die $!;
            }
            open F, ">", $filler or die $!; 1 while syswrite F, "x" x 65536;
            close $_ or die "close: $!" for values %out' "$WORK/expected" "$ROW" "$DISK/filler"
        crash_and_remount
        assert_kept
    }
    on_disks 40 check
}

@test "a value too large for memory is read on a full disk, and a sparse one is stored" {
    check() {
        head -c 14M /dev/zero | tee "$WORK/expected/cf:large" >"$ROW/cf:large"
        ctl "$TABLE" flush
        truncate -s 13M "$WORK/expected/cf:sparse"
        perl -e 'open OUT, ">", $ARGV[0] and truncate OUT, 13 << 20 or die $!;
            open F, ">", $ARGV[1] or die $!; 1 while syswrite F, "x" x 65536;
            close OUT or die "close: $!"' "$ROW/cf:sparse" "$DISK/filler"
        fill_from_outside
        assert_kept
    }
    on_disks 80 check
}

@test "a disk without free inodes counts as full" {
    check() {
        keep before 100
        ctl "$TABLE" flush
        assert_fails "No space left" touch "$DISK"/empty{1..300}
        for n in 1 2 3 4; do keep "$n" 200000 2>/dev/null || true; done
        assert_full
        assert_kept
        forget cf:before
        rm "$DISK"/empty*
        keep again 100
        assert_kept
    }
    on_disks 24 check
}

@test "a filesystem that copies on write fills up under the log without harm" {
    check() {
        for n in {1..9}; do keep "$n" 100; done
        for n in {1..8}; do
            sync "$ROW"
            fill_from_outside
            # Here the reserve comes free only as a whole, and the filler takes what is left of it.
            forget "cf:$n" 2>"$WORK/said" || assert_contains "$(<"$WORK/said")" "No space left"
        done
        assert_kept
        rm "$DISK/filler"
        sync -f "$DISK"
        crash_and_remount
        assert_kept
    }
    KINDS=btrfs on_disks 40 check
}
