#!/usr/bin/env bash
# mount.sh [CELLS [ROWS [RUNS]]]: files of 100 bytes through a cellfs mount and through bindfs, both with their
# defaults and on the disk of $TMPDIR. They take turns at the same work, and every result is verified.
# shellcheck source=tests/bench/lib.bash
source "$(dirname "$0")/lib.bash"

cells=${1:-100000}
rows=${2:-1000000}
runs=${3:-3}
sample=$((cells < 10000 ? cells : 10000)) # of the cells, for the work that is timed by the operation
load=$programs/mount_load
table=$work/mnt/default/t

# remount SYSTEM: the kernel forgets the mount's names, though not the files beneath it.
remount() {
    unmount
    if [[ $1 == cellfs ]]; then
        timeout 60 "$cellfs" mount "$work/cellfs" "$work/mnt"
    else
        timeout 60 bindfs --no-allow-other "$work/bindfs" "$work/mnt"
    fi
}

verify_lines() { (($(sort -u "$work/result" | wc -l) == $1)) || { echo "a wrong listing" >&2 && exit 1; }; }

# shellcheck disable=SC2016
each_cell='printf -v padding %092d 0; while read -r path; do'

measure_cells() {
    remount "$1"
    mkdir "$table"
    "$load" rows "$table" "$cells"
    timed "$1-create" "$cells" "$load" create "$table" "$cells"
    # shellcheck disable=SC2016
    timed "$1-echo" "$sample" bash -ec "$each_cell"' echo "${path: -7}$padding" >"$path"; done' <"$work/paths"
    # shellcheck disable=SC2016
    timed "$1-read" "$sample" bash -ec "$each_cell"' read -r v <"$path"; [[ $v == "${path: -7}$padding" ]]; done' \
        <"$work/paths"
    timed "$1-overwrite" "$sample" "$load" overwrite "$table" "$sample"
    remount "$1"
    timed "$1-first" "$sample" "$load" read "$table" "$sample"
    timed "$1-again" "$sample" "$load" read "$table" "$sample"
    remount "$1"
    timed "$1-find" 1000 find "$table" -type f
    verify_lines "$cells"
    remount "$1"
    timed "$1-rm" 1000 rm -r "$table"
    [[ ! -e $table ]]
}

measure_listing() {
    remount "$1"
    timed "$1-ls" 1000 ls -U "$work/mnt/default/long"
    verify_lines "$rows"
}

# Beneath bindfs the rows are empty files, which cost it no more than directories and take less disk.
make_long_table() {
    mkdir "$work/bindfs/default/long"
    seq -f r%07.0f "$rows" | (cd "$work/bindfs/default/long" && xargs touch)
    remount cellfs
    mkdir "$work/mnt/default/long"
    { echo row,cf:c && seq -f r%07.0f,v "$rows"; } >"$work/mnt/default/long/.import/rows.csv"
}

mkdir -p "$work/mnt" "$work/bindfs/default"
awk -v table="$table" -v count="$sample" \
    'BEGIN { for (i = 0; i < count; i++) printf "%s/r%07d/cf:%d\n", table, i / 5, i % 5 }' >"$work/paths"
make_long_table
sync --file-system "$work"

for ((run = 0; run < runs; run++)); do
    for system in cellfs bindfs; do
        measure_cells "$system"
        measure_listing "$system"
    done
done

report create us bindfs create
report overwrite us bindfs overwrite
report "first read" us bindfs first
report "repeated read" us bindfs again
report "bash echo >" us bindfs echo
report "bash read <" us bindfs read
report "find over $cells cells" ms bindfs find
report "rm -r of $cells cells" ms bindfs rm
report "ls -U of $rows rows" ms bindfs ls
