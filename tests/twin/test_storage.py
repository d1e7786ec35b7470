import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from vectwin.twin.runtime.cache import cache_folder, code_cache, package_folder
from vectwin.twin.runtime.errors import InputError
from vectwin.twin.runtime.files import staged
from vectwin.twin.runtime.jit import kernel

WRITER = """
import sys
from pathlib import Path
from vectwin.twin.runtime.files import staged
with staged(Path(sys.argv[1])) as unfinished:
    unfinished.write_text("whole")
    print(unfinished.parent, flush=True)
    input()
"""


def age(path, days):
    os.utime(path, (time.time() - days * 86400,) * 2)


def test_what_a_killed_writer_left_is_removed_and_a_slow_writers_work_is_not(tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        subprocess.Popen([sys.executable, "-c", WRITER, tmp_path / "killed"], **pipes) as killed,
        subprocess.Popen([sys.executable, "-c", WRITER, tmp_path / "slow"], **pipes) as slow,
    ):
        folders = [Path(writer.stdout.readline().strip()) for writer in (killed, slow)]
        killed.kill()
        killed.wait()
        (tmp_path / ".partial-of-the-users-own").mkdir()
        for folder in tmp_path.iterdir():
            age(folder, days=1)
        with staged(tmp_path / "next") as unfinished:
            unfinished.touch()
        assert [folder.exists() for folder in folders] == [False, True]
        slow.communicate("\n")
    assert {path.name for path in tmp_path.iterdir()} == {
        "slow",
        "next",
        ".partial-of-the-users-own",
    }


def test_only_versions_that_have_long_been_idle_leave_the_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("VECTWIN_CACHE", str(tmp_path))
    for name, days in {"0" * 16: 15, "1" * 16: 13, "the users own": 400}.items():
        age(cache_folder(f"things/{name}"), days)
    ours = code_cache("things")
    assert {path.name for path in ours.parent.iterdir()} == {ours.name, "1" * 16, "the users own"}


def test_a_cache_that_cannot_be_written_names_the_setting(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("VECTWIN_CACHE", str(tmp_path / "file"))
    with pytest.raises(InputError, match="set VECTWIN_CACHE"):
        cache_folder("things")


def test_an_edit_in_a_sub_package_reaches_the_kernel_that_inlines_it(tmp_path):
    twin = shutil.copytree(package_folder("twin"), tmp_path / "vectwin/twin")
    (twin / "deep").mkdir()
    header = f"from {kernel.__module__} import kernel\n"
    (twin / "outer.py").write_text(
        f"{header}from vectwin.twin.deep.inner import inner\n@kernel\ndef outer(): return inner()"
    )
    places = {"PYTHONPATH": str(tmp_path), "VECTWIN_CACHE": str(tmp_path / "cache")}
    command = [sys.executable, "-Bc", "from vectwin.twin.outer import outer; print(outer())"]
    for value in (1, 2):
        (twin / "deep/inner.py").write_text(f"{header}@kernel\ndef inner(): return {value}")
        assert int(subprocess.check_output(command, env=os.environ | places)) == value


def test_processes_that_start_together_compile_a_kernel_once(tmp_path):
    twin = shutil.copytree(package_folder("twin"), tmp_path / "vectwin/twin")
    (twin / "slow.py").write_text(
        f"from {kernel.__module__} import kernel\n@kernel\ndef slow(n): return sum(range(n))"
    )
    script = """from vectwin.twin.slow import slow
input("ready\\n")
print(slow(4), slow.stats.cache_misses.total())"""
    places = {"PYTHONPATH": str(tmp_path), "VECTWIN_CACHE": str(tmp_path / "cache")}
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "env": os.environ | places}
    both = [subprocess.Popen([sys.executable, "-Bc", script], **options) for _ in range(2)]
    for process in both:
        process.stdout.readline()
    for process in both:
        os.write(process.stdin.fileno(), b"\n")
    assert sorted(process.communicate()[0].split() for process in both) == [
        [b"6", b"0"],
        [b"6", b"1"],
    ]
