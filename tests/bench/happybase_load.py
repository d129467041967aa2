"""happybase_load.py PORT TABLE ROWS: HappyBase at work on a new table.

Prints for each piece of work its name, and microseconds a call or row."""

import sys
import time

import happybase

port, name, rows = int(sys.argv[1]), sys.argv[2], int(sys.argv[3])
calls = min(rows, 3000)
connection = happybase.Connection("127.0.0.1", port)
connection.create_table(name, {"cf": {}})
table = connection.table(name)


def put():
    for n in range(calls):
        table.put(b"k%09d" % n, {b"cf:a": b"%d" % (n % 1000)})
    return calls


def get():
    for n in range(calls):
        assert table.row(b"k%09d" % n) == {b"cf:a": b"%d" % (n % 1000)}
    return calls


def batch():
    with table.batch(batch_size=1000) as writes:
        for n in range(rows):
            writes.put(b"k%09d" % n, {b"cf:a": b"%d" % (n % 1000)})
    return rows


def scan():
    assert sum(1 for _ in table.scan()) == rows
    return rows


def filtered():
    found = table.scan(filter=b"SingleColumnValueFilter('cf', 'a', =, 'binary:7')")
    assert sum(1 for _ in found) == len(range(7, rows, 1000))
    return rows


for work in (put, get, batch, scan, filtered):
    began = time.perf_counter()
    count = work()
    print(work.__name__, (time.perf_counter() - began) * 1e6 / count)
connection.delete_table(name, disable=True)
