"""Each public call of HappyBase, in each pair of protocol and transport."""

import struct
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import happybase
import pytest
from Hbase_thrift import AlreadyExists, IllegalArgument
from Hbase_thrift import IOError as HBaseError
from thriftpy2.thrift import TApplicationException

from support import raises


def fill(table, *rows):
    with table.batch() as batch:
        for row in rows:
            batch.put(row, {b"f:q": row})


def keys(table, **options):
    return [key for key, _ in table.scan(**options)]


def test_a_table_is_created_disabled_enabled_and_deleted(connection, name):
    connection.create_table(name, {"f": None})
    assert name in connection.tables() and connection.is_table_enabled(name)
    with raises(AlreadyExists, "table name already in use"):
        connection.create_table(name, {"f": None})
    with raises(HBaseError, "TableNotDisabledException"):
        connection.enable_table(name)
    with raises(HBaseError, "TableNotDisabledException"):
        connection.delete_table(name)

    connection.disable_table(name)
    assert not connection.is_table_enabled(name)
    table = connection.table(name)
    for call in (
        lambda: connection.disable_table(name),
        lambda: table.row(b"r"),
        lambda: table.put(b"r", {b"f:q": b"v"}),
        lambda: table.counter_inc(b"r", b"f:n"),
        lambda: keys(table),
    ):
        with raises(HBaseError, "TableNotEnabledException"):
            call()

    connection.enable_table(name)
    connection.delete_table(name, disable=True)
    assert name not in connection.tables()
    with raises(HBaseError, "TableNotFoundException", name.decode()):
        table.row(b"r")
    assert table.regions() == []


def test_families_read_back_as_given_with_thrifts_defaults(connection, name):
    chosen = {
        "max_versions": 7,
        "compression": b"LZ4",
        "in_memory": True,
        "bloom_filter_type": b"ROWCOL",
        "block_cache_enabled": True,
        "time_to_live": 3600,
    }
    connection.create_table(name, {"plain": {}, "chosen:": chosen | {"compression": "lz4"}})
    plain = {
        "name": b"plain:",
        "max_versions": 3,
        "compression": b"NONE",
        "in_memory": False,
        "bloom_filter_type": b"NONE",
        "bloom_filter_vector_size": 0,
        "bloom_filter_nb_hashes": 0,
        "block_cache_enabled": False,
        "time_to_live": 2**31 - 1,
    }
    assert connection.table(name).families() == {b"plain": plain, b"chosen": plain | chosen | {"name": b"chosen:"}}


def test_a_bad_table_is_refused_with_its_cause(connection, name):
    for families, cause in [
        ({"a:b": {}}, "a:b"),
        ({"f": {"max_versions": 0}}, "VERSIONS"),
        ({"f": {"compression": "zip"}}, "COMPRESSION"),
        ({"f": {"bloom_filter_type": "cell"}}, "BLOOMFILTER"),
        ({"f": {}, "f:": {}}, "twice"),
    ]:
        with raises(IllegalArgument, cause):
            connection.create_table(name, families)
    with raises(HBaseError, "NamespaceNotFoundException"):
        connection.create_table(b"nowhere:t", {"f": {}})
    with raises(TApplicationException, "IllegalArgumentException", "a b"):
        connection.create_table(b"a b", {"f": {}})
    assert name not in connection.tables()


def test_prefixes_and_namespaces_name_tables(mount, pair, name):
    mount.ctl(f"create_namespace '{name.decode()}'")
    prefixed = mount.connect(*pair, table_prefix=name, table_prefix_separator=b":", autoconnect=False)
    prefixed.open()
    prefixed.create_table("inner", {"f": {}})
    assert prefixed.tables() == [b"inner"]
    prefixed.table("inner").put(b"r", {b"f:q": b"v"})
    assert mount.shell(f"cat {name.decode()}/inner/r/f:q") == b"v"


def test_regions_follow_splits_and_compaction_keeps_the_rows(mount, connection, table):
    fill(table, b"a", b"m", b"z")
    name = table.name.decode()
    mount.ctl(f"flush '{name}'", f"put '{name}', 'b', 'f:q', 'b'", f"flush '{name}'")
    connection.compact_table(name)
    connection.compact_table(name, major=True)
    assert mount.shell(f"tail -n +2 default/{name}/.regions | cut -f4") == b"1\n"
    mount.ctl(f"split '{name}', 'k'")
    regions = table.regions()
    assert [(r["start_key"], r["end_key"], r["version"]) for r in regions] == [(b"", b"k", 1), (b"k", b"", 1)]
    assert {r["server_name"] for r in regions} == {b"local"}
    connection.compact_table(regions[1]["name"], major=True)
    assert keys(table) == [b"a", b"b", b"m", b"z"]
    with raises(HBaseError, "TableNotFoundException"):
        connection.compact_table("absent")


def test_any_bytes_come_back_exactly(table):
    every = bytes(range(256))
    data = {b"f:" + every: every * 5000, b"f:": b"", b"g:a:b": b"\n"}
    table.put(every, data, wal=False)
    assert table.row(every) == data
    assert list(table.scan()) == [(every, data)]


def test_columns_and_families_select_cells(table):
    table.put(b"r", {b"f:": b"0", b"f:a": b"1", b"g:a": b"2"})
    assert table.row(b"r", [b"f"]) == table.row(b"r", [b"f", b"f:a"]) == {b"f:": b"0", b"f:a": b"1"}
    assert table.row(b"r", [b"f:"]) == {b"f:": b"0"}
    assert len(table.row(b"r", [])) == 3
    assert table.row(b"absent") == table.row(b"r", [b"f:absent"]) == {}
    assert table.cells(b"r", b"f") == [b"0", b"1"]
    assert list(table.scan(columns=[b"g"])) == [(b"r", {b"g:a": b"2"})]


def test_rows_keep_the_order_asked_for_and_leave_out_the_absent(table):
    many = [b"%04d" % i for i in range(300)]
    fill(table, *many)
    asked = [b"0007", b"absent", b"0007", *reversed(many)]
    assert table.rows(asked) == [(key, {b"f:q": key}) for key in asked if key != b"absent"]


def test_timestamps_are_exclusive_in_reads_and_inclusive_in_deletes(table):
    for time in (10, 20, 30):
        table.put(b"r", {b"f:q": b"%d" % time}, timestamp=time)
    assert table.cells(b"r", b"f:q", include_timestamp=True) == [(b"30", 30), (b"20", 20), (b"10", 10)]
    assert table.cells(b"r", b"f:q", versions=2) == [b"30", b"20"]
    assert table.cells(b"r", b"f:q", timestamp=30) == [b"20", b"10"]
    assert table.row(b"r", timestamp=21, include_timestamp=True) == {b"f:q": (b"20", 20)}
    assert table.rows([b"r"], timestamp=20) == list(table.scan(timestamp=20)) == [(b"r", {b"f:q": b"10"})]
    assert table.row(b"r", timestamp=0) == {}
    table.delete(b"r", timestamp=20)
    assert table.cells(b"r", b"f:q") == [b"30"]


def test_deletes_take_a_column_a_family_or_the_row(table):
    table.put(b"r", {b"f:": b"0", b"f:a": b"1", b"f:b": b"2", b"g:a": b"3"})
    table.delete(b"r", [b"f:", b"f:b"])
    assert set(table.row(b"r")) == {b"f:a", b"g:a"}
    table.delete(b"r", [b"f"])
    assert set(table.row(b"r")) == {b"g:a"}
    table.delete(b"r")
    assert keys(table) == []


def test_a_rows_mutations_apply_in_the_order_given(table):
    table.put(b"kept", {b"f:old": b"0"})
    with table.batch() as batch:
        batch.delete(b"kept")
        batch.put(b"kept", {b"f:new": b"1"})
        batch.put(b"gone", {b"f:new": b"1"})
        batch.delete(b"gone")
        batch.put(b"empty", {})
    assert list(table.scan()) == [(b"kept", {b"f:new": b"1"})]


def test_batches_send_when_full_and_transactions_only_on_success(table):
    batch = table.batch(batch_size=2, timestamp=5)
    for row in (b"a", b"b", b"c"):
        batch.put(row, {b"f:q": b"v"})
    assert keys(table, timestamp=6) == [b"a", b"b"]
    batch.send()
    with pytest.raises(KeyError), table.batch(transaction=True) as batch:
        batch.put(b"d", {b"f:q": b"v"})
        raise KeyError
    assert keys(table) == [b"a", b"b", b"c"]


def test_a_refused_put_names_its_cause_and_leaves_its_row_alone(mount, table):
    with raises(TApplicationException, "family:qualifier"), table.batch() as batch:
        batch.put(b"a", {b"f:q": b"v"})
        batch.put(b"b", {b"f": b"v"})
    with raises(HBaseError, "NoSuchColumnFamilyException", "nope"):
        table.put(b"r", {b"f:q": b"v", b"nope:q": b"v"})
    assert "thrift mutateRows: " in mount.errors().splitlines()[-1]
    with raises(TApplicationException, "row key"):
        table.put(b"", {b"f:q": b"v"})
    with raises(TApplicationException, "row key"):
        table.row(b"")
    with raises(TApplicationException, "timestamp"):
        table.put(b"r", {b"f:q": b"v"}, timestamp=-1)
    with raises(TApplicationException, "timestamp"):
        table.row(b"r", timestamp=-1)
    with raises(IllegalArgument, "64 KiB"):
        table.put(b"r" * 65537, {b"f:q": b"v"})
    assert keys(table) == []


def test_a_batch_that_stops_says_how_far_it_came(table):
    with raises(HBaseError, "NoSuchColumnFamilyException", "after 1 of 3 rows"), table.batch() as batch:
        for row, column in [(b"a", b"f:q"), (b"b", b"nope:q"), (b"c", b"f:q")]:
            batch.put(row, {column: b"v"})
    assert keys(table) == [b"a"]


def test_counters_are_eight_bytes(table):
    assert table.counter_get(b"r", b"f:n") == 0
    assert table.counter_inc(b"r", b"f:n", 2**40) == 2**40
    assert table.counter_dec(b"r", b"f:n", 2**41) == -(2**40)
    table.counter_set(b"r", b"f:n", 41)
    assert table.counter_inc(b"r", b"f:n") == 42
    assert table.counter_inc(b"r", b"g") == 1
    assert table.row(b"r") == {b"f:n": struct.pack(">q", 42), b"g:": struct.pack(">q", 1)}
    table.put(b"r", {b"f:text": b"abc"})
    with raises(HBaseError, "DoNotRetryIOException", "not a long"):
        table.counter_inc(b"r", b"f:text")


def test_scans_include_their_start_and_not_their_stop(table):
    fill(table, b"a", b"b", b"b\0", b"bz", b"c", b"d")
    assert keys(table, row_start=b"b", row_stop=b"c") == keys(table, row_prefix=b"b") == [b"b", b"b\0", b"bz"]
    assert keys(table, row_start=b"c") == [b"c", b"d"]
    assert keys(table, row_start=b"c", row_stop=b"b") == []
    assert keys(table, limit=2, batch_size=1) == [b"a", b"b"]
    assert keys(table, reverse=True) == keys(table)[::-1]
    assert keys(table, reverse=True, row_start=b"c", row_stop=b"b") == [b"c", b"bz", b"b\0"]
    assert keys(table, reverse=True, row_start=b"b") == [b"b", b"a"]
    assert keys(table, reverse=True, row_stop=b"c") == [b"d"]
    for reverse in (False, True):
        assert keys(table, row_start=b"b", row_stop=b"b", reverse=reverse) == [b"b"]


def test_scans_take_hbases_filters(table):
    fill(table, b"a", b"b", b"c")
    assert keys(table, filter="SingleColumnValueFilter('f', 'q', >, 'binary:a') AND PageFilter(1)") == [b"b"]
    assert list(table.scan(filter="KeyOnlyFilter()", limit=1)) == [(b"a", {b"f:q": b""})]
    for bad in ("NoSuchFilter()", ""):
        with raises(TApplicationException, "IllegalArgumentException"):
            keys(table, filter=bad)


def test_a_wide_row_comes_whole_or_in_the_pieces_asked_for(table):
    wide = {b"f:%05d" % i: b"v" * 1000 for i in range(3000)}
    table.put(b"a", wide)
    table.put(b"b", {b"f:q": b"v"})
    assert list(table.scan()) == [(b"a", wide), (b"b", {b"f:q": b"v"})]
    pieces = list(table.scan(scan_batching=1400, batch_size=2, sorted_columns=True))
    assert [(key, len(cells)) for key, cells in pieces] == [(b"a", 1400), (b"a", 1400), (b"a", 200), (b"b", 1)]
    assert [column for _, cells in pieces[:3] for column in cells] == list(wide)
    assert [len(cells) for _, cells in table.scan(scan_batching=1500)] == [1500, 1500, 1]


def test_a_scan_reads_one_moment(table):
    fill(table, b"a", b"b", b"c")
    scan = table.scan(batch_size=1)
    next(scan)
    table.delete(b"b")
    fill(table, b"d")
    assert [key for key, _ in scan] == [b"b", b"c"]


def test_the_scans_of_hbase_0_90_work(mount, pair, table):
    for time, row in enumerate([b"a", b"b", b"c"], 1):
        table.put(row, {b"f:q": b"v"}, timestamp=time)
    old = mount.connect(*pair, compat="0.90").table(table.name)
    assert keys(old, row_start=b"b") == [b"b", b"c"]
    assert keys(old, row_start=b"b", timestamp=3) == [b"b"]
    assert keys(old, row_stop=b"c") == [b"a", b"b"]
    assert keys(old, row_stop=b"c", timestamp=2) == [b"a"]


def test_a_pool_loses_no_count_and_sees_no_half_row(mount, pair, table):
    pool = happybase.ConnectionPool(8, host="127.0.0.1", port=mount.thrift_port, protocol=pair[0], transport=pair[1])

    def work(number):
        with pool.connection() as connection:
            own = connection.table(table.name)
            own.put(b"both", {b"f:q": b"%d" % number, b"g:q": b"%d" % number})
            assert len(set(own.row(b"both").values())) == 1
            return own.counter_inc(b"r", b"g:n")

    with ThreadPoolExecutor(8) as threads:
        assert sorted(threads.map(work, range(200))) == list(range(1, 201))


def test_the_mount_and_thrift_see_each_others_writes_at_once(mount, connection, table):
    path = f"default/{table.name.decode()}"
    assert mount.shell(f"ls {path}; test ! -e {path}/r/f:q") == b""
    for value in (b"short", b"a longer value", b""):
        table.put(b"r", {b"f:q": value})
        assert mount.shell(f"ls {path}; stat -c %s {path}/r/f:q; cat {path}/r/f:q") == b"r\n%d\n%s" % (len(value), value)
    mount.shell(f"echo typed > {path}/r/f:q")
    assert table.row(b"r") == {b"f:q": b"typed\n"}
    table.delete(b"r")
    assert mount.shell(f"test ! -e {path}/r/f:q; ls {path}") == b""
    connection.delete_table(table.name, disable=True)
    mount.shell(f"test ! -e {path}; mkdir {path}")
    assert list(table.families()) == [b"cf"]


def test_the_example_of_the_manual_runs(mount):
    page = (Path(__file__).parents[2] / "docs/gateway.md").read_text()
    example = page.split("```python\n")[1].split("```")[0]
    assert example.count('("localhost")') == 1
    exec(example.replace('("localhost")', f'("localhost", {mount.thrift_port})'), {})
    assert mount.shell("cat default/users/alice/info:email") == b"alice@example.org"


def test_scratch_files_are_out_of_reach(mount, table):
    table.put(b"r", {b"f:q": b"v"})
    mount.shell(f"echo draft > default/{table.name.decode()}/r/.new")
    assert table.row(b"r") == {b"f:q": b"v"}
    for call in (lambda: table.row(b"r", [b".scratch"]), lambda: table.put(b"r", {b".scratch:.new": b"v"})):
        with raises(HBaseError, "NoSuchColumnFamilyException"):
            call()
