"""files.py WAY FROM TO [FROM TO...]: reads each FROM in that way, and writes the result to its TO."""

import mmap
import os
import shutil
import sys


def read(source, target):
    target.write(source.read())


def sendfile(source, target):
    while os.sendfile(target.fileno(), source.fileno(), None, 1 << 20):
        pass


def splice(source, target):
    outlet, inlet = os.pipe()
    while count := os.splice(source.fileno(), inlet, 1 << 16):
        target.write(os.read(outlet, count))
    os.close(outlet)
    os.close(inlet)


def backwards(source, target):
    starts = range(0, source.seek(0, os.SEEK_END), 5000)
    target.writelines(reversed([os.pread(source.fileno(), 5000, start) for start in reversed(starts)]))


def map_shared(source, target, flags=mmap.MAP_SHARED):
    if os.fstat(source.fileno()).st_size > 0:
        target.write(mmap.mmap(source.fileno(), 0, flags, mmap.PROT_READ)[:])


def map_private(source, target):
    map_shared(source, target, mmap.MAP_PRIVATE)


def duckdb(source, target):
    import duckdb

    query = "SELECT count(*), bit_xor(hash(t)) FROM read_csv(?, hive_partitioning = false) t"
    target.write(repr(duckdb.execute(query, [source.name]).fetchall()).encode())


def pandas(source, target):
    import pandas

    pandas.read_csv(source.name, memory_map=True).to_csv(target)


way, *names = sys.argv[1:]
for source_name, target_name in zip(names[::2], names[1::2]):
    if way == "copyfile":
        shutil.copyfile(source_name, target_name)
    else:
        with open(source_name, "rb") as source_file, open(target_name, "wb") as target_file:
            globals()[way](source_file, target_file)
