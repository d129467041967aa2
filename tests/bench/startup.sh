#!/usr/bin/env bash
# startup.sh [MEGABYTES [RUNS]]: mounting a store of that size, and what the idle daemon then takes.
# shellcheck source=tests/bench/lib.bash
source "$(dirname "$0")/lib.bash"

megabytes=${1:-1000}
runs=${2:-9}
idle_seconds=10

cpu_ms() { awk -v ticks="$(getconf CLK_TCK)" '{ print ($14 + $15) * 1000 / ticks }' "/proc/$1/stat"; }

timeout 60 "$cellfs" mount "$work/data" "$work/mnt"
mkdir "$work/mnt/default/t"
head -c $((megabytes * 750000)) /dev/urandom | base64 -w 200 | awk 'BEGIN { print "row,cf:v" } { printf "r%09d,%s\n", NR, $0 }' |
    timeout 900 "$cellfs" import "$work/mnt/default/t" format=csv - 2>"$work/messages"

for ((run = 0; run < runs; run++)); do
    unmount
    timed mount 1000 "$cellfs" mount "$work/data" "$work/mnt"
    [[ $(wc -c <"$work/mnt/default/t/r000000007/cf:v") == 200 ]]
    record memory "$(daemon_memory VmRSS)"
done

pid=$(awk '$1 == "pid" { print $2 }' "$work/mnt/.status")
sleep 1
before=$(cpu_ms "$pid")
sleep "$idle_seconds"
record cpu $(($(cpu_ms "$pid") - before))

printf 'mounting a store of %s MB\tms\t%s\tlimit\t50\n' "$(du -sB 1000000 "$work/data" | cut -f1)" "$(median mount)"
printf 'resident memory after one read\tMiB\t%s\tlimit\t9.5\n' "$(median memory)"
printf 'CPU in %d idle seconds\tms\t%s\tlimit\t0\n' "$idle_seconds" "$(median cpu)"
