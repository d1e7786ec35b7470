"""What a policy is seen to read. In a process of its own, since an audit hook stays for good."""

import json
import os
import subprocess
import sys

import pytest

POLICIES = {
    "file": "open(f'{HERE}/data/w.txt').read()",
    "module": "import lab.inner",
    "same module": "importlib.import_module('lab.inner')",
    "installed": "import wheel_of_ours",
    "same installed": "import wheel_of_ours",
    "inserted": "sys.path.append(f'{HERE}/more'); import extra",
    "variable": "os.getenv('ACTION'); os.environ.copy()",
    "compiled reader": "polars.read_csv(os.environ['TABLE'])",
    "listing": "list(pathlib.Path(HERE, 'data').glob('*.pt'))",
    "absent": "attempt(f'{HERE}/later.txt')",
    "exists": "pathlib.Path(HERE, 'tuned.txt').exists()",
    "isfile": "os.path.isfile(f'{HERE}/tuned.txt'); os.path.isfile(f'{HERE}/data/w.txt')",
    "access": "os.access(f'{HERE}/tuned.txt', os.R_OK)",
    "optional": "try: import optional\nexcept ImportError: pass",
    "thread": "ThreadPoolExecutor().submit(pathlib.Path(HERE, 'data/w.txt').read_text).result()",
    "log": "os.path.exists(log := f'{HERE}/new.log'); open(log, 'a'); os.makedirs(f'{HERE}/a/b')",
    "writer": "print(1, file=open(f'{HERE}/log.txt', 'a')); scratch()",
}
DRIVER = """
import importlib, json, os, pathlib, sys, tempfile
from concurrent.futures import ThreadPoolExecutor
import polars
from vectwin.controllers.serving.digests import current_digest
from vectwin.controllers.serving.reads import isolated
from vectwin.controllers.serving.watchdog import PolicyThread

HERE, policies = sys.argv[1], json.loads(sys.argv[2])

def attempt(path):
    try:
        open(path)
    except OSError:
        pass

def scratch():
    with tempfile.TemporaryDirectory() as folder:
        pathlib.Path(folder, "a").write_text("1")
        pathlib.Path(folder, "a").read_text()

found = {}
for name, code in policies.items():
    with isolated((name,), pathlib.Path(HERE, "copies/reads")) as found[name]:
        code = compile(code, f"{HERE}/copies/mine.py", "exec")
        PolicyThread().call(lambda: exec(code, dict(globals())), 600)

def outdated():
    importlib.invalidate_caches()
    return {n for n, old in found.items() if old != {key: current_digest(key) for key in old}}

report = {"nothing": sorted(outdated())}
for name in json.loads(sys.argv[3]):
    path = pathlib.Path(HERE, name)
    old = path.read_text() if path.exists() else None
    if name.isupper():
        os.environ[name] = "1"
    else:
        path.write_text("CHANGED = 1")
    report[name] = sorted(outdated())
    if name.isupper():
        del os.environ[name]
    else:
        path.unlink() if old is None else path.write_text(old)
print(json.dumps(report))
"""
CHANGES = {
    "data/w.txt": {"file", "thread"},
    "lib/lab/inner.py": {"module", "same module"},
    "lib/lab/table.txt": {"module", "same module"},
    "lib/lab/unused.py": set(),
    "site-packages/lab.py": {"module", "same module"},  # which now comes first on the path
    "site-packages/wheel_of_ours/other.py": {"installed", "same installed"},
    "data/theirs.txt": {"installed", "same installed"},
    "more/extra.py": {"inserted"},
    "ACTION": {"variable"},
    "UNREAD": set(),
    "data/table.csv": {"compiled reader"},
    "data/new.pt": {"listing"},
    "later.txt": {"absent"},
    "tuned.txt": {"exists", "isfile", "access"},
    "lib/optional.py": {"optional"},
    "log.txt": set(),
}


@pytest.fixture(scope="module")
def outdated(tmp_path_factory):
    here = tmp_path_factory.mktemp("reads")
    files = dict.fromkeys(CHANGES.keys() - {"ACTION", "UNREAD", "data/new.pt", "later.txt"}, "")
    del files["site-packages/lab.py"], files["tuned.txt"], files["lib/optional.py"]
    files |= {
        "copies/mine.py": "",
        "data/table.csv": "a\n1\n",
        "lib/lab/__init__.py": "open(__path__[0] + '/table.txt').read()",
        "site-packages/wheel_of_ours/__init__.py": f"open(r'{here}/data/theirs.txt').read()",
    }
    for name, text in files.items():
        (here / name).parent.mkdir(parents=True, exist_ok=True)
        (here / name).write_text(text)
    # An installed package stays loaded, and so counts for every later run too.
    policies = dict(sorted(POLICIES.items(), key=lambda policy: "installed" in policy[0]))
    path = os.pathsep.join([str(here / "site-packages"), str(here / "lib")])
    done = subprocess.run(
        [sys.executable, "-Pc", DRIVER, here, json.dumps(policies), json.dumps(list(CHANGES))],
        env=os.environ | {"PYTHONPATH": path, "TABLE": str(here / "data/table.csv")},
        stdout=subprocess.PIPE,
        check=True,
    )
    return json.loads(done.stdout)


@pytest.mark.parametrize("change", ["nothing", *CHANGES])
def test_a_change_outdates_the_policies_that_read_it_and_no_other(outdated, change):
    assert set(outdated[change]) == CHANGES.get(change, set())
