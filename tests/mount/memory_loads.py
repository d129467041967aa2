"""Loads that strain the daemon's memory. Usage: memory_loads.py LOAD TABLE SCALE; at scale 100 they have full size."""
import hashlib
import os
import random
import sys

LOAD, TABLE, SCALE = sys.argv[1], sys.argv[2], int(sys.argv[3])
RANDOM = random.Random(1)


def put_random(count, rows=None):
    """Puts values of 1 KB under random keys, and notes them in `rows`."""
    with open(f"{TABLE}/.ctl", "w") as ctl:
        for _ in range(count):
            key, value = "k" + RANDOM.randbytes(8).hex(), "v" + RANDOM.randbytes(500).hex()
            ctl.write(f"put {key} one:c {value}\n")
            if rows is not None:
                rows[key] = value


def read_whole(path):
    with open(path, "rb") as file:
        return sum(piece.count(b"\n") for piece in iter(lambda: file.read(1 << 20), b""))


def writer():
    """A steady writer, beside a cache that scans have filled."""
    for _ in range(2):
        put_random(15000 * SCALE)
        read_whole(f"{TABLE}/.scan/stream/cells.tsv")


def imports():
    text = ("row,one:c\n" + "".join(f"k{i},{'x' * 50}\n" for i in range(500 * SCALE))).encode()
    files = [open(f"{TABLE}/.import/{i}.csv", "wb", buffering=0) for i in range(100)]
    for file in files:
        file.write(text)
    for file in files:
        file.close()
    assert read_whole(f"{TABLE}/.scan/keys") == 500 * SCALE


def digest(lines):
    total = hashlib.sha1()
    for line in lines:
        total.update(line)
    return total.digest()


def paused_scans():
    """Each scan is paused while the memstore of its moment is flushed. All must then give that moment."""
    rows, scans = {}, []
    for _ in range(12):
        put_random(500 * SCALE, rows)
        expected = digest(f"{key},{rows[key]}\n".encode() for key in sorted(rows))
        for _ in range(8):
            scans.append((open(f"{TABLE}/.scan/stream/columns=one:c/rows.csv", "rb"), expected))
            scans[-1][0].readline()
    for scan, expected in scans[::8]:
        assert digest(scan) == expected


def round_trip():
    """Imports rows, exports them, and looks at each through the mount."""
    count = 100000 * SCALE
    with open(f"{TABLE}/.import/rows.csv", "w") as file:
        file.write("row,one:a,one:b\n")
        file.writelines(f"k{i * 7919 % count:09},{i},name{i % 1000}\n" for i in range(count))
    assert read_whole(f"{TABLE}/.scan/rows.csv") == count + 1
    seen = 0
    for seen, entry in enumerate(os.scandir(TABLE), 1):
        if seen % 50 == 0:
            assert os.stat(f"{entry.path}/one:a").st_size > 0
    assert seen == count


globals()[LOAD]()
