# shellcheck shell=bash
# For the tests that need single system calls.

# in_python CODE: runs it with `cell` naming ROW/cf:c, and `seen()` giving what another process reads there.
# `soon(test)` waits until the function is true.
in_python() {
    python3 -c "
import fcntl, mmap, os, signal, subprocess, sys, threading, time
cell = sys.argv[1]
def seen():
    other = subprocess.run(['cat', cell], capture_output=True)
    return other.stdout if other.returncode == 0 else None
def soon(test):
    deadline = time.monotonic() + 20
    while not test():
        assert time.monotonic() < deadline
        time.sleep(0.02)
$1" "$ROW/cf:c"
}
