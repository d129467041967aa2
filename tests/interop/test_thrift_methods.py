"""The methods that HappyBase never calls."""

import struct
from pathlib import Path

import happybase  # noqa: F401 (it loads Hbase_thrift)
import pytest
import thriftpy2
from Hbase_thrift import IllegalArgument, Mutation, TAppend, TIncrement
from Hbase_thrift import IOError as HBaseError
from thriftpy2.thrift import TApplicationException, TClient

from support import raises

recent = thriftpy2.load(str(Path(__file__).with_name("recent.thrift")))


@pytest.fixture
def client(connection, table):
    """The rows a, ab and b have f:q and g:q at 10 and 20."""
    for row in (b"a", b"ab", b"b"):
        for time in (10, 20):
            table.put(row, {b"f:q": b"%d" % time, b"g:q": b"g"}, timestamp=time)
    return connection.client


def values(results):
    return [(result.row, result.columns[b"f:q"].value) for result in results]


def test_gets_of_cells_and_rows(client, name):
    assert [(cell.value, cell.timestamp) for cell in client.get(name, b"a", b"f:q", {b"any": b"attribute"})] == [
        (b"20", 20)
    ]
    assert values(client.getRow(name, b"a", None)) == [(b"a", b"20")]
    assert values(client.getRowTs(name, b"a", 20, {})) == [(b"a", b"10")]
    assert values(client.getRows(name, [b"b", b"x", b"a"], {})) == [(b"b", b"20"), (b"a", b"20")]
    assert values(client.getRowsTs(name, [b"b"], 20, {})) == [(b"b", b"10")]
    assert client.getRows(name, [], {}) == client.get(name, b"x", b"f:q", {}) == []
    with raises(HBaseError, "positive"):
        client.getVer(name, b"a", b"f:q", 0, {})


def test_mutate_row_applies_in_order_and_refuses_a_bare_family(client, table, name):
    client.mutateRow(name, b"a", [Mutation(True, b"f"), Mutation(False, b"f:empty")], {})
    assert table.row(b"a", [b"f"]) == {b"f:empty": b""}
    client.mutateRowTs(name, b"b", [Mutation(False, b"f:q", b"15")], 15, {})
    client.mutateRowTs(name, b"b", [Mutation(False, b"f:q", b"now")], 2**63 - 1, {})
    assert table.cells(b"b", b"f:q") == [b"now", b"20", b"15", b"10"]
    with raises(TApplicationException, "family:qualifier"):
        client.mutateRow(name, b"a", [Mutation(False, b"f", b"v")], {})


def test_delete_all_in_its_four_forms(client, table, name):
    client.deleteAllTs(name, b"a", b"f:q", 10, {})
    assert table.cells(b"a", b"f:q") == [b"20"]
    client.deleteAll(name, b"a", b"f", {})
    assert table.row(b"a") == {b"g:q": b"g"}
    client.deleteAllRowTs(name, b"b", 19, {})
    assert table.cells(b"b", b"f:q") == [b"20"]
    client.deleteAllRow(name, b"b", {})
    assert table.row(b"b") == {}


def test_a_delete_that_lacks_its_bound_deletes_nothing(client, table, name):
    with raises(TApplicationException, "timestamp", "missing"):
        client.deleteAllRowTs(name, b"a", None, {})
    with raises(TApplicationException, "column", "missing"):
        client.deleteAll(name, b"a", None, {})
    with raises(HBaseError, "NoSuchColumnFamilyException"):
        client.deleteAll(name, b"a", b"", {})
    assert table.cells(b"a", b"f:q") == [b"20", b"10"]


def test_increments_without_a_result(client, table, name):
    client.increment(TIncrement(name, b"n", b"f:n", 5))
    client.incrementRows([TIncrement(name, b"n", b"f:n", 2), TIncrement(name, b"m", b"f:n", -1)])
    with raises(TApplicationException, "family:qualifier"):
        client.incrementRows([TIncrement(name, b"n", b"f:n", 100), TIncrement(name, b"n", b"f", 1)])
    assert table.cells(b"n", b"f:n", 1) + table.cells(b"m", b"f:n") == [struct.pack(">q", n) for n in (7, -1)]


def test_append_returns_whole_values_in_column_order(client, table, name):
    cells = client.append(TAppend(name, b"a", [b"g:q", b"f:q", b"f:new", b"f:q"], [b"!", b"a", b"new", b"b"]))
    assert [cell.value for cell in cells] == [b"new", b"20ab", b"g!"]
    assert [(c.value, c.timestamp) for c in cells] == list(table.row(b"a", include_timestamp=True).values())
    with raises(TApplicationException, "one value for each"):
        client.append(TAppend(name, b"a", [b"f:q"], []))


def test_check_and_put_changes_only_what_matches(client, table, name):
    put = Mutation(False, b"f:lock", b"mine")
    assert client.checkAndPut(name, b"a", b"f:lock", None, put, {}) is True
    assert client.checkAndPut(name, b"a", b"f:lock", b"", put, {}) is False
    assert client.checkAndPut(name, b"a", b"f:lock", b"yours", Mutation(True, b"f:lock"), {}) is False
    assert table.cells(b"a", b"f:lock") == [b"mine"]
    assert client.checkAndPut(name, b"a", b"f:lock", b"mine", Mutation(True, b"f:lock"), {}) is True
    assert table.cells(b"a", b"f:lock") == []
    with raises(TApplicationException, "family:qualifier"):
        client.checkAndPut(name, b"a", b"f", None, put, {})


def test_a_scanner_outlives_its_connection_and_its_rows_but_not_its_close(mount, client, name):
    opener = mount.connect()
    scanner = opener.client.scannerOpenWithPrefix(name, b"a", [b"f"], {})
    opener.close()
    assert client.scannerGetList(scanner, 0) == []
    assert values(client.scannerGet(scanner)) == [(b"a", b"20")]
    assert values(client.scannerGetList(scanner, 10)) == [(b"ab", b"20")]
    assert client.scannerGet(scanner) == client.scannerGet(scanner) == []
    client.scannerClose(scanner)
    for call in (client.scannerGet, client.scannerClose):
        with raises(IllegalArgument, "scanner ID is invalid"):
            call(scanner)


def test_region_info_finds_the_region_of_a_row(mount, client, name):
    mount.ctl(f"split '{name.decode()}', 'a,b'")
    first, second = client.getTableRegions(name)
    assert client.getRegionInfo(name + b",a,a,99999999999999") == first
    assert client.getRegionInfo(name + b",a,b,99999999999999") == second
    with raises(HBaseError, "table,row,id"):
        client.getRegionInfo(name)


def test_the_methods_added_since_happybase(connection, client, name):
    newer = TClient(recent.Hbase, client._iprot)
    assert newer.getTableNamesWithIsTableEnabled()[name] is True
    connection.disable_table(name)
    assert newer.getTableNamesWithIsTableEnabled()[name] is False
    assert newer.getThriftServerType() == 1
    assert newer.getClusterId() == newer.getClusterId() != b""


def test_an_unknown_method_leaves_the_connection_usable(client, name):
    with raises(TApplicationException, "getRowOrBefore") as caught:
        client.getRowOrBefore(name, b"a", b"f")
    assert caught.value.type == TApplicationException.UNKNOWN_METHOD
    assert name in client.getTableNames()
