#!/usr/bin/env bats
# A mixed load from 32 clients: a few seconds of it, or with CELLFS_LONG an hour.
# shellcheck disable=SC2034

if [[ -n ${CELLFS_LONG:-} ]]; then
    LOAD_SECONDS=${CELLFS_LOAD_SECONDS:-3600} SAMPLE_SECONDS=5 PAUSE=0.25
else
    LOAD_SECONDS=3 SAMPLE_SECONDS=0.25 PAUSE=0.05
fi
HANG_SECONDS=120
BATS_TEST_TIMEOUT=$((LOAD_SECONDS + 3 * HANG_SECONDS))

# bats file_tags=directory
load helpers
load clients

# Adds a line to the samples: seconds, KiB resident, descriptors, KiB on disk.
sample() {
    local descriptors=("/proc/$DAEMON_PID/fd"/*) resident disk
    resident=$(awk '$1 == "VmRSS:" { print $2 }' "/proc/$DAEMON_PID/status")
    disk=$(du -sk "$DATA" 2>/dev/null) || true # files come and go
    echo "$SECONDS $resident ${#descriptors[@]} ${disk%%$'\t'*}" >>"$WORK/samples"
}

all_make_progress() {
    local name acknowledged
    for name in "${CLIENTS[@]}"; do
        read_record "$name"
        [[ $acknowledged == "${last_step[$name]:-}" ]] || last_step[$name]=$acknowledged moved_at[$name]=$SECONDS
        ((SECONDS - ${moved_at[$name]} < HANG_SECONDS)) || { echo "$name hangs" && return 1; }
    done
}

watch_load() {
    local -A last_step moved_at
    trap - DEBUG
    for ((SECONDS = 0; SECONDS < LOAD_SECONDS; )); do
        pause $SAMPLE_SECONDS
        sample
        show_faults
        all_make_progress
    done
}

# is_level COLUMN WHAT SLACK: the mean of the last quarter is at most a tenth and SLACK above that of the second.
# The first is for warming up.
is_level() {
    awk -v column="$1" -v what="$2" -v slack="$3" -v seconds="$LOAD_SECONDS" '
        { quarter = $1 >= seconds ? 3 : int(4 * $1 / seconds); sum[quarter] += $column; count[quarter]++ }
        $column > peak { peak = $column }
        END {
            for (i = 0; i < 4; i++) means = means " " (mean[i] = int(sum[i] / count[i]))
            print "# " what ", mean of each quarter:" means "; peak " peak
            exit mean[3] > 1.1 * mean[1] + slack
        }' "$WORK/samples" >&3
}

@test "under a mixed load nothing hangs, goes wrong or grows" {
    prepare_clients writer:7 mover:1 appender:4 counter:4 importer:2 deleter:2 expirer:2 \
        reader:4 scanner:2 lister:2 flusher:1 splitter:1
    start_clients $((1 << 40)) $PAUSE
    (watch_load)
    give_notice
    await_clients
    echo "# $(total_steps) steps, $(grep -E '^(flushes|compactions|splits)_total ' "$MNT/.status" | paste -sd' ')" >&3
    assert_silent cat "$MNT/.errors"
    assert_equal "$(awk '$3 > 200 || $4 > 65536' "$WORK/samples")" ""

    remount
    start_clients 1 0
    await_clients
    unmount_store
    "$CELLFS" check "$DATA"

    [[ -n ${CELLFS_LONG:-} ]] || return 0 # seconds show no trend
    grew=
    is_level 2 "resident KiB" 1024 || grew+=" memory"
    is_level 3 descriptors 2 || grew+=" descriptors"
    is_level 4 "KiB on disk" 1024 || grew+=" disk"
    assert_equal "$grew" ""
}
