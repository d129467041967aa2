"""usage: exerciser.py SEED OPERATIONS LARGEST CELL FILE

Does the same random things to a cell and to an ordinary file, and fails when they differ. Only one descriptor is
open at a time, since others see what it writes only once that is published.
"""

import collections
import os
import random
import sys
from collections.abc import Callable
from pathlib import Path

seed, operations, largest = map(int, sys.argv[1:4])
paths = [Path(path) for path in sys.argv[4:6]]
dice = random.Random(seed)
noise = dice.randbytes(largest)
history: collections.deque[str] = collections.deque(maxlen=30)
done = 0


def both(what: str, call: Callable[[int], object]) -> None:
    """Calls it with 0 for the cell and 1 for the file."""
    global done
    done += 1
    history.append(what)
    results: list[object] = []
    for side in 0, 1:
        try:
            results.append(call(side))
        except OSError as error:
            results.append(error.strerror)
    if results[0] != results[1]:
        shown = "\n".join([*history, f"cell: {results[0]!r:.200}", f"file: {results[1]!r:.200}"])
        sys.exit(f"{shown}\nCELLFS_SEED={seed} differs at operation {done}")


def amount() -> int:
    """Often tiny, and often at the edge of a page."""
    any_amount = dice.randrange(largest)
    near_page = max(any_amount // 4096 * 4096 + dice.randint(-1, 1), 0)
    return dice.choice([dice.randrange(20), any_amount // 8, any_amount, near_page])


def step(fds: list[int]) -> None:
    at, size = amount(), amount() // 2
    start = dice.randrange(largest - size)
    data = noise[start : start + size]
    whence = dice.choice([os.SEEK_SET, os.SEEK_END])
    calls: dict[str, Callable[[int], object]] = {
        f"pread {size} at {at}": lambda fd: os.pread(fd, size, at),
        f"pwrite {size} at {at}": lambda fd: os.pwrite(fd, data, at),
        f"read {size}": lambda fd: os.read(fd, size),
        f"write {size}": lambda fd: os.write(fd, data),
        f"ftruncate {at}": lambda fd: os.ftruncate(fd, at),
        f"lseek {at} {whence}": lambda fd: os.lseek(fd, at if whence == os.SEEK_SET else -at, whence),
        "fstat": lambda fd: os.fstat(fd).st_size,
        "close a duplicate": lambda fd: os.close(os.dup(fd)),
    }
    what = dice.choice(list(calls))
    both(what, lambda side: calls[what](fds[side]))
    if dice.random() < 0.02:
        os.fsync(fds[0])


def session() -> None:
    flags = dice.choice([os.O_RDONLY, os.O_WRONLY, os.O_RDWR, os.O_RDWR])
    if flags != os.O_RDONLY:
        flags |= dice.choice([0, 0, os.O_APPEND]) | dice.choice([0, 0, 0, os.O_TRUNC])
    history.append(f"open {flags:#o}")
    fds = [os.open(path, flags | os.O_CREAT) for path in paths]
    for _ in range(dice.randrange(12)):
        step(fds)
    both("close", lambda side: os.close(fds[side]))


while done < operations:
    session()
    both("stat", lambda side: paths[side].stat().st_size)
    both("cat", lambda side: paths[side].read_bytes())
    chance = dice.random()
    if chance < 0.1 or paths[1].stat().st_size > 2 * largest:
        size = amount()
        both(f"truncate {size}", lambda side: os.truncate(paths[side], size))
    elif chance < 0.15 and done < operations:
        both("rm", lambda side: paths[side].unlink())
    elif chance < 0.17:
        (paths[0].parent.parent / ".ctl").write_text(dice.choice(["flush\n", "major_compact\n"]))
