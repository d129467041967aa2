"""The status page in a real browser, and /metrics."""

import shutil
import socket

import pytest
from playwright.sync_api import expect, sync_playwright
from prometheus_client.parser import text_string_to_metric_families

from support import PATIENCE, Mount

MARKUP = "<img src=x onerror=alert(1)>"
SECRET = "a-value-that-stays-private"
BROWSER_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]

expect.set_options(timeout=PATIENCE * 1000)


@pytest.fixture(scope="module")
def mount():
    with Mount() as shared:
        shared.start(web=True).ctl(
            f"""create 'orders', {{NAME => '<b>"&', VERSIONS => 5, TTL => 86400}}, 'f', """
            f"""SPLITS => ['{MARKUP}', 'm', "\\xFF\\x00</script>"]""",
            f"put 'orders', 'n', 'f:q', '{SECRET}{'.' * 50000}'",
            "flush 'orders'",
            f"put 'orders', 'a', 'f:q', '{SECRET}'",
            "create 'retired', 'f'",
            "disable 'retired'",
        )
        yield shared


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    assert program, "the page's tests need Chromium on the PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=BROWSER_FLAGS)


@pytest.fixture
def page(browser, mount):
    """It fails the test if it logs an error, opens a dialog, or asks another server for anything."""
    origin = f"http://127.0.0.1:{mount.web_port}/"
    trouble = []
    opened = browser.new_page()
    opened.on("pageerror", trouble.append)
    opened.on("dialog", trouble.append)
    opened.on("console", lambda message: message.type == "error" and trouble.append(message.text))
    opened.on("request", lambda request: request.url.startswith(origin) or trouble.append(request.url))
    opened.goto(origin)
    expect(opened.locator("#health")).to_have_text("Healthy")
    yield opened
    opened.close()
    assert trouble == []


def test_tables_show_with_their_families_and_regions_by_size(page):
    orders, retired = page.locator("article").nth(0), page.locator("article").nth(1)
    expect(orders).to_contain_text("5 versions, TTL 1 d")
    expect(orders).to_contain_text("4 regions · 1 store file")
    expect(retired).to_contain_text("disabled")
    widths = [region.bounding_box()["width"] for region in orders.locator(".region").all()]
    assert max(widths) == widths[2] and min(widths) > 0
    page.fill("#search", "RET")
    expect(page.locator("h3")).to_have_text(["retired"])


def test_hostile_names_are_text_and_no_value_shows(mount, page):
    with pytest.raises(Exception, match="NoSuchColumnFamily"):
        mount.connect().table("orders").put(b"r", {MARKUP.encode() + b"\xff:q": SECRET.encode()})
    expect(page.locator("#errors")).to_contain_text(MARKUP + "\\xFF")
    orders = page.locator("article").first
    expect(orders.locator(".family code")).to_have_text(['<b>"&', "f"])
    expect(orders.locator(".region code")).to_have_text(["(first)", MARKUP, "m", "\\xFF\\x00</script>"])
    orders.locator("summary").click()
    expect(orders.locator("table")).to_contain_text(MARKUP)
    assert page.locator("main img, main script").count() == 0
    assert SECRET not in page.content() + mount.fetch("/status.json")[1] + mount.fetch("/tables.json")[1]


def test_the_page_follows_the_store_without_a_reload(mount, page):
    table = mount.connect().table("orders")
    while page.locator("#latency .figures b").first.inner_text() == "–":
        table.row(b"n")
    assert page.locator("#requests path.reads").get_attribute("d").startswith("M")
    mount.ctl("create 'zebras', 'f'")
    expect(page.locator("h3").last).to_have_text("zebras")


def test_a_task_shows_while_it_runs(mount, page):
    task = page.locator(".task", has_text="import")
    with open(mount.root / "default/orders/.import/rows.csv", "wb", buffering=0) as file:
        file.write(b"row,f:q\n")
        expect(task).to_contain_text("orders")
    expect(task).to_have_count(0)


def test_the_page_says_when_the_daemon_is_gone_and_recovers(browser, unstarted):
    mount = unstarted.start(web=True)
    page = browser.new_page()
    page.goto(f"http://127.0.0.1:{mount.web_port}/")
    expect(page.locator("#tables")).to_contain_text("no tables yet")
    mount.stop()
    expect(page.locator("#health")).to_have_text("No answer")
    mount.start("ro", web=True)
    expect(page.locator("#health")).to_have_text("Read-only")
    page.close()


def test_a_long_key_is_cut_short(unstarted):
    mount = unstarted.start(web=True)
    mount.ctl(f"create 't', 'f', SPLITS => ['{'k' * 1000}']")
    assert f'"{"k" * 200}…"' in mount.fetch("/tables.json")[1]


def test_metrics_parse_and_agree_with_the_mounts_files(mount):
    mount.connect().table("orders").put(b"a", {b"f:q": b"v"})
    status, text = mount.fetch("/metrics")
    families = {family.name: family for family in text_string_to_metric_families(text)}
    assert status == 200
    assert (families["cellfs_writes"].type, families["cellfs_memstore_bytes"].type) == ("counter", "gauge")
    assert families["cellfs_writes"].samples[0].value == float(mount.status()["writes_total"]) > 0
    on_disk = sum(map(int, mount.shell("tail -n +2 default/orders/.regions | cut -f5").split()))
    assert {s.labels["table"]: s.value for s in families["cellfs_table_file_bytes"].samples}["orders"] == on_disk > 0


def test_only_the_machines_own_names_are_served(mount):
    for host in ("localhost:1234", "LOCALHOST", "127.0.0.1", "[::1]:80"):
        assert mount.fetch("/status.json", Host=host)[0] == 200
    for host in ("attacker.example", "localhost.example:80", "127.0.0.1.example", "", "[", "x" * 1000):
        assert mount.fetch("/status.json", Host=host)[0] == 403


def test_the_server_only_reads_and_has_no_other_pages(mount):
    assert mount.fetch("/", "HEAD") == (200, "")
    assert [mount.fetch("/", method)[0] for method in ("POST", "PUT", "DELETE")] == [405] * 3
    assert mount.fetch("/../../etc/passwd")[0] == 404


def test_a_stalled_client_holds_up_no_other(mount):
    with socket.create_connection(("127.0.0.1", mount.web_port)) as stalled:
        stalled.sendall(b"GET / HT")
        assert mount.fetch("/metrics")[0] == 200
