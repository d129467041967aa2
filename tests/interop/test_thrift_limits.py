"""Limits, and clients that stall or send nonsense."""

import contextlib
import re
import socket
import struct
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import happybase  # noqa: F401 (it loads Hbase_thrift)
import pytest
from Hbase_thrift import IllegalArgument, TScan
from Hbase_thrift import IOError as HBaseError
from thriftpy2.thrift import TApplicationException

from support import raises, wait_until

MIB = 1 << 20


@pytest.fixture
def pair():
    return "binary", "buffered"


def i32(number):
    return struct.pack(">i", number)


def sized(data):
    return i32(len(data)) + data


def head(method=b"getThriftServerType", kind=1):
    return b"\x80\x01\x00" + bytes([kind]) + sized(method) + i32(7)


def bytes_field(number, data):
    return struct.pack(">bh", 11, number) + sized(data)


CALL = head() + b"\0"
ANSWER = head(kind=2) + b"\x08\0\0" + i32(1) + b"\0"


def exchange(mount, request):
    """All that the server says before it closes."""
    with mount.socket() as client, client.makefile("rb") as replies:
        client.sendall(request)
        client.shutdown(socket.SHUT_WR)
        return replies.read()


def test_the_header_without_a_version_is_taken_framed_or_not(mount):
    old = sized(b"getThriftServerType") + b"\x01" + i32(7) + b"\0"
    assert exchange(mount, old) == ANSWER
    assert exchange(mount, sized(old)) == sized(ANSWER)


def test_calls_may_come_many_at_once_or_byte_by_byte(mount):
    assert exchange(mount, (CALL + sized(CALL)) * 1000) == (ANSWER + sized(ANSWER)) * 1000
    with mount.socket() as client:
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for byte in CALL:
            client.sendall(bytes([byte]))
            mount.connect().tables()
        assert client.recv(100) == ANSWER


@pytest.mark.parametrize(
    "request_bytes, cause",
    [
        (i32(128 * MIB) + CALL, b"over the limit"),
        (head() + b"\x0b\0\x01" + i32(2**31 - 1), b"over the limit"),
        (head() + b"\x0b\0\x01" + i32(-1), b"negative"),
        (head() + b"\x0f\0\x01\x0c" + i32(4 * MIB + 1), b"list items"),
        (head() + b"\x0c\0\x01" * 10000, b"nests deeper"),
        (head() + b"\x63\0\x01", b"not a type"),
        (b"\x82\x21\x07\x03get\x16" + b"\xff" * 11, b"64 bits"),
        (b"\x82\x21\x07\x03get\x1f", b"not a type of the compact protocol"),
        (sized(CALL + b"more"), b"goes on after"),
        (sized(head() + b"\x0a\0\x01"), b"ends in the middle"),
        (i32(2) + CALL, b"shorter"),
    ],
    ids=lambda value: "" if len(value) > 18 or b"\x82" in value else value.decode(),
)
def test_a_malformed_call_is_told_why_and_ends_its_connection(mount, request_bytes, cause):
    reply = exchange(mount, request_bytes + CALL)
    assert b"TProtocolException" in reply and cause in reply and ANSWER not in reply
    assert exchange(mount, CALL) == ANSWER


def test_a_well_formed_but_wrong_call_keeps_its_connection(mount):
    mistyped = head(b"deleteAllRowTs") + bytes_field(1, b"t") + bytes_field(2, b"r") + b"\x08\0\x03" + i32(5) + b"\0"
    numbers = head(b"getRows") + bytes_field(1, b"t") + b"\x0f\0\x02\x08" + i32(1) + i32(5) + b"\0"
    for wrong, cause in [
        (mistyped, b"'timestamp' has the wrong"),
        (numbers, b"'rows' has the wrong"),
        (head(kind=2) + b"\0", b"not a call"),
    ]:
        reply = exchange(mount, wrong + CALL)
        assert cause in reply and reply.endswith(ANSWER)


def test_an_unknown_field_is_passed_over(mount):
    assert exchange(mount, head() + struct.pack(">bhd", 4, 99, 1.5) + b"\0") == ANSWER


def test_another_protocol_is_dropped_and_logged(mount):
    for start in (b"POST / HTTP/1.1\r\n\r\n", b"\x82\x22\x07", head(b"get\0")):
        with contextlib.suppress(ConnectionResetError):
            assert exchange(mount, start + CALL) == b""
    assert "neither Thrift's binary nor its compact protocol" in mount.errors()


def test_the_largest_value_passes_and_larger_calls_are_refused(table):
    largest = b"v" * (64 * MIB)
    table.put(b"a", {b"f:q": largest})
    table.put(b"b", {b"f:q": b"v"})
    with raises(IllegalArgument, "64 MiB"):
        table.put(b"c", {b"f:q": largest + b"v"})
    with raises(HBaseError, "256 MiB"):
        table.rows([b"a"] * 5)
    assert list(table.scan()) == [(b"a", {b"f:q": largest}), (b"b", {b"f:q": b"v"})]
    with raises(TApplicationException, "over the limit"):
        table.put(b"c", {b"f:q": largest, b"f:r": largest})


def test_a_scanner_that_failed_skips_no_rows(connection, table, name):
    table.put(b"a", {b"f:q": b"a" * 60 + b"!"})
    table.put(b"b", {b"f:q": b"a"})
    scan = TScan(filterString=b"ValueFilter(=, 'regexstring:^(a|aa)+$')")
    scanner = connection.client.scannerOpenWithScan(name, scan, {})
    for cause in ("too much work", "has failed before"):
        with raises((HBaseError, IllegalArgument), cause):
            connection.client.scannerGet(scanner)


def test_stalled_clients_hold_up_neither_others_nor_the_unmount(unstarted):
    mount = unstarted.start()
    mount.ctl("create 't', 'f'")
    table = mount.connect().table("t")
    table.put(b"big", {b"f:q": b"v" * 8 * MIB})
    with contextlib.ExitStack() as stack:
        for partial in (b"", b"\x80", head(), i32(100 * MIB) + head()) * 20:
            stack.enter_context(mount.socket()).sendall(partial)
        deaf = stack.enter_context(mount.socket())
        deaf.sendall((head(b"getRow") + bytes_field(1, b"t") + bytes_field(2, b"big") + b"\0") * 10)
        deaf.recv(1)
        table.connection.client.scannerOpen(b"t", b"", [], {})
        table.put(b"r", {b"f:q": b"v"})
        assert mount.connect().table("t").row(b"r") == {b"f:q": b"v"}
        mount.stop()
    assert mount.start().connect().table("t").row(b"r") == {b"f:q": b"v"}


def is_sanitized(mount):
    """A sanitizer's own memory would count as the daemon's."""
    return re.search(rb"__[at]san_init", Path(f"/proc/{mount.pid}/exe").read_bytes())


def peak_bytes(mount):
    return int(Path(f"/proc/{mount.pid}/status").read_text().split("VmHWM:")[1].split()[0]) << 10


@pytest.mark.parametrize("work", ["put", "rows", "scan"])
def test_many_large_calls_at_once_stay_within_the_memory_of_the_mount(unstarted, work):
    mount = unstarted.start("memory=16M")
    mount.ctl("create 't', 'f'")
    rows = {b"%03d" % number: {b"f:q": bytes([number]) * 50_000} for number in range(160)}

    def put(table):
        with table.batch() as batch:
            for key, cells in rows.items():
                batch.put(key, cells)
        return table.rows([b"000", b"159"]) == [(key, rows[key]) for key in (b"000", b"159")]

    works = {
        "put": put,
        "rows": lambda table: dict(table.rows(list(rows))) == rows,
        "scan": lambda table: dict(table.scan()) == rows,
    }
    tables = [mount.connect().table("t") for _ in range(24)]
    put(tables[0])
    with ThreadPoolExecutor(len(tables)) as pool:
        assert all(pool.map(works[work], tables))
    assert is_sanitized(mount) or peak_bytes(mount) <= (16 + 64) * MIB


def test_a_get_past_the_limit_is_refused_before_it_is_all_read(unstarted):
    mount = unstarted.start("memory=16M")
    mount.connect().create_table("t", {"f": {"max_versions": 100, "compression": "LZ4"}})
    table = mount.connect().table("t")
    value = b"v" * 4 * MIB
    for number in range(1, 81):
        table.put(b"big", {b"f:q": value, b"f:%d" % number: value}, timestamp=number)
    for get in (lambda: table.cells(b"big", b"f:q"), lambda: table.row(b"big"), lambda: table.rows([b"big"] * 2)):
        with raises(HBaseError, "256 MiB"):
            get()
    assert is_sanitized(mount) or peak_bytes(mount) <= (256 + 16 + 96) * MIB

    assert table.cells(b"big", b"f:q", 4, include_timestamp=True) == [(value, stamp) for stamp in (80, 79, 78, 77)]
    table.put(b"small", {b"f:1": b"v"})
    large = {b"f:%d" % number: value for number in range(1, 5)}
    assert table.rows([b"small", b"big", b"none", b"small"], list(large)) == [
        (b"small", {b"f:1": b"v"}),
        (b"big", large),
        (b"small", {b"f:1": b"v"}),
    ]


def test_a_stalled_client_gives_way_to_a_large_call(unstarted):
    mount = unstarted.start()
    mount.ctl("create 't', 'f'")
    table = mount.connect().table("t")
    large = {b"f:q": b"v" * 16 * MIB}
    table.put(b"large", large)
    with mount.socket() as deaf:
        deaf.sendall(head(b"getRow") + bytes_field(1, b"t") + bytes_field(2, b"large") + b"\0")
        deaf.recv(1)
        assert table.row(b"large") == large
        wait_until(lambda: "stalled" in mount.errors())


def test_a_client_that_trickles_gives_way_too(unstarted):
    mount = unstarted.start()
    mount.ctl("create 't', 'f'")
    table = mount.connect().table("t")
    with mount.socket() as slow, ThreadPoolExecutor(1) as pool:
        slow.sendall(head(b"getRow") + b"\x0b\0\x01" + i32(60 * MIB) + b"t" * 30 * MIB)
        large = pool.submit(table.put, b"large", {b"f:q": b"v" * 16 * MIB})

        def trickle():
            with contextlib.suppress(OSError):
                slow.sendall(b"t")
            return large.done()

        wait_until(trickle)
        large.result()
    assert "stalled" in mount.errors()


def test_a_connection_past_the_limit_is_told_so(unstarted):
    mount = unstarted.start()
    with contextlib.ExitStack() as stack:
        held = [stack.enter_context(mount.socket()) for _ in range(512)]
        with raises(TApplicationException, "512 connections"):
            mount.connect().tables()
        held[0].close()
        wait_until(lambda: exchange(mount, CALL) == ANSWER)


def test_forgotten_scanners_give_way_to_new_ones_of_the_same_client_only(mount, connection, table, name):
    table.put(b"r", {b"f:q": b"v"})
    other = mount.connect()
    others = other.client.scannerOpen(name, b"", [], {})
    own = [connection.client.scannerOpen(name, b"", [], {}) for _ in range(257)]
    assert len(connection.client.scannerGet(own[1])) == len(other.client.scannerGet(others)) == 1
    with raises(IllegalArgument, "scanner ID is invalid"):
        connection.client.scannerGet(own[0])


def test_scanners_of_clients_that_left_give_way_when_all_are_taken(unstarted):
    mount = unstarted.start()
    mount.ctl("create 't', 'f'")
    holders = [mount.connect() for _ in range(16)]
    for holder in holders:
        for _ in range(256):
            holder.client.scannerOpen(b"t", b"", [], {})
    table = mount.connect().table("t")
    with raises(HBaseError, "4096 scanners"):
        list(table.scan())
    holders[0].close()

    def can_scan():
        with contextlib.suppress(HBaseError):
            return list(table.scan()) == []

    wait_until(can_scan)
