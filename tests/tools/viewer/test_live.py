"""Runs that are still going, or that never got to their end."""

import json
import os
import pty
import re
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import urlsplit

import polars as pl
import psutil
from playwright.sync_api import expect

from vectwin.tools.runs.run import run_scenario

RUN = (
    *("run", "--offload", "greedy", "--dispatch", "none", "--sumo", "libsumo", "--in-process"),
    *("--set", "traffic.warm_up_s=20", "--out", "run"),
)


def test_a_page_follows_a_live_run_to_its_interruption(launch, address_of, serve, visit, tmp_path):
    process = launch(*RUN, "--live", "--realtime", "--json")
    page = visit(address_of(process))
    expect(page.get_by_role("button", name="Live")).to_have_attribute("aria-pressed", "true")
    expect(page.locator("mark")).to_have_text("running")
    expect(page.locator(".totals")).to_contain_text("%")
    for moving in ("#length", ".totals"):
        expect(page.locator(moving)).not_to_have_text(page.locator(moving).inner_text())
    page.close()
    (server,) = psutil.Process(process.pid).children()
    process.send_signal(signal.SIGINT)
    summary = json.loads(process.communicate(timeout=60)[0])
    assert process.returncode == 130
    assert not server.is_running()

    page = visit(serve(tmp_path / "run"), at_s=300)
    expect(page.locator("mark")).to_have_text("interrupted")
    expect(page.locator(".totals")).to_contain_text(f"{summary['tasks']['completed']:,} completed")


def test_a_browser_that_never_reads_changes_nothing(helsinki, launch, address_of):
    process = launch(*RUN, "--live", "--duration", 20, "--json")
    address = urlsplit(address_of(process))
    with socket.create_connection((address.hostname, address.port)) as stuck:
        stuck.sendall(b"GET / HTTP/1.1\r\n")
        summary = json.loads(process.communicate(timeout=120)[0])
    assert process.returncode == 0
    assert summary["fingerprint"] == run_scenario(helsinki)["fingerprint"]


def test_a_killed_run_keeps_its_work_and_leaves_no_server(launch, serve, visit, tmp_path):
    process, run = launch(*RUN, "--live", "--realtime"), tmp_path / "run"
    while not (run / "slots/000001.parquet").exists():
        assert process.poll() is None
        time.sleep(0.05)
    (server,) = psutil.Process(process.pid).children()
    process.kill()
    process.communicate(timeout=60)  # which the server would hold open
    assert not server.is_running() or server.status() == psutil.STATUS_ZOMBIE
    slots = pl.read_parquet(run / "slots")
    assert 1 < len(slots) < 100

    os.utime(run, (0, 0))
    page = visit(serve(run), at_s=300)
    expect(page.locator("mark")).to_have_text("unfinished")
    expect(page.locator(".totals")).to_contain_text(f"{slots['completed'].sum():,} completed")


def test_in_a_terminal_the_view_stays_until_ctrl_c(tmp_path, chromium):
    opener = tmp_path / "xdg-open"
    opener.write_text('#!/bin/sh\necho "$1" > opened\n')
    opener.chmod(0o755)
    ours, theirs = pty.openpty()
    command = [Path(sys.executable).with_name("vectwin"), *RUN, "--live", "--duration", "2"]
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    environment = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    with subprocess.Popen(command, cwd=tmp_path, env=environment, **streams) as process:
        try:
            os.close(theirs)
            shown = b""
            while b"Ctrl-C" not in shown:
                shown += os.read(ours, 4096)
            assert b"fingerprint" in shown
            while not (tmp_path / "opened").exists() or not (tmp_path / "opened").read_text():
                time.sleep(0.05)
            opener = (tmp_path / "opened").read_text().strip()
            address, token = re.search(r"http://[\d.:]+/([\w-]+)/", shown.decode()).group(0, 1)
            ours_now = [psutil.Process(process.pid), *psutil.Process(process.pid).children()]
            assert token not in opener + str([own.as_dict(["cmdline"]) for own in ours_now])
            assert Path(opener).parent.stat().st_mode & 0o077 == 0
            with chromium.new_page() as page:
                page.goto(Path(opener).as_uri(), wait_until="commit")
                expect(page.locator(".totals")).to_contain_text("completed")
                assert page.url == address
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 0
        finally:
            process.kill()
            os.close(ours)
