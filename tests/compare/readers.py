"""Runs the commands of readers.txt on files of a mount and on ordinary files, and fails if the results differ.

Each line of standard input names a file of the mount and, after a tab, an ordinary file with the same bytes. A file
that a writer keeps changing has a line for each of its states, and may give the result of any of them.
"""

import argparse
import collections
import os
import re
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path


def commands(kinds, picked_only):
    for line in Path(__file__).with_name("readers.txt").read_text().splitlines():
        if line and not line.startswith("#"):
            kind, command = line.split(None, 1)
            if kind.rstrip("+") in kinds and (kind.endswith("+") or not picked_only):
                yield command


def run(command, pairs):
    """Returns what went wrong, or nothing."""
    script = command if '"$@"' in command else f'one() {{ {command}; }}; while (($#)); do one "$1" "$2" || exit; shift 2; done'
    arguments = [name for pair in pairs for name in pair]
    limit = os.environ["PATIENCE"]
    done = subprocess.run(
        ["timeout", "-k5", limit, "bash", "-o", "pipefail", "-c", script, "bash", *arguments],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
    )
    if done.returncode != 0 or done.stderr:
        return f"status {done.returncode}: {(done.stderr + done.stdout)[:500].strip()}"


def summary(path, options):
    data = Path(path).read_bytes()
    if options.ignore_numbers:
        data = re.sub(rb"[0-9.]+", b"0", data)
    return f"{len(data)} bytes with CRC {zlib.crc32(data):08x}"


def faults_of_reading(command, states, options, scratch):
    ordinary = [copy for copies in states.values() for copy in copies]
    pairs = [(name, f"{scratch}/{n}") for n, name in enumerate(ordinary + list(states) * options.rounds)]
    if failure := run(command, pairs):
        return [failure]
    results = [(name, summary(result, options)) for name, result in pairs]
    right = dict(results[: len(ordinary)])
    return [
        f"{name} gave {result}, not {' or '.join(right[copy] for copy in states[name])}"
        for name, result in results[len(ordinary) :]
        if result not in (right[copy] for copy in states[name])
    ]


def faults_of_writing(command, states, options, _scratch):
    """The command copies the other way: each ordinary file in turn replaces the file of the mount."""
    faults = []
    for pairs in zip(*([(copy, name) for copy in copies] for name, copies in states.items())):
        if failure := run(command, pairs):
            return [failure]
        for copy, name in pairs:
            if (got := summary(name, options)) != (right := summary(copy, options)):
                faults.append(f"{name} holds {got}, not {right}")
    return faults


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="+")
    parser.add_argument("--picked", action="store_true", help="only the commands marked +, unless CELLFS_LONG is set")
    parser.add_argument("--rounds", type=int, default=1, help="how often each command reads each file")
    parser.add_argument("--ignore-numbers", action="store_true", help="for a file of counters that never stand still")
    parser.add_argument("--write", action="store_true", help="copy into the mount instead")
    options = parser.parse_args()

    states = collections.defaultdict(list)
    for line in sys.stdin:
        name, copy = line.rstrip("\n").split("\t")
        states[name].append(copy)
    chosen = list(commands(options.kinds, options.picked and not os.environ.get("CELLFS_LONG")))
    assert states and chosen, "there is nothing to compare"

    failed = False
    for command in chosen:
        with tempfile.TemporaryDirectory(dir=os.environ["WORK"]) as scratch:
            faults = (faults_of_writing if options.write else faults_of_reading)(command, states, options, scratch)
        if faults:
            failed = True
            print(f"{command}  ({len(faults)} wrong)", *list(dict.fromkeys(faults))[:4], sep="\n    ", flush=True)
    return failed


sys.exit(main())
