"""The package as users get it, outside the checkout.

By default the new environment borrows this one's libraries. With DECEPTBENCH_TEST_PYTHON set to an
interpreter, it is made from that and installs the newest libraries itself, which takes minutes.
"""

import json
import os
import site
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[1]
PYTHON = os.environ.get("DECEPTBENCH_TEST_PYTHON")


def call(*command):
    done = subprocess.run([str(part) for part in command], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def install(requirement, folder):
    call(PYTHON or sys.executable, "-m", "venv", "--without-pip", folder)
    pip = [sys.executable, "-m", "pip", "--python", folder / "bin" / "python", "install", "-q"]
    if PYTHON:
        call(*pip, requirement)
    else:
        call(*pip, "--no-deps", requirement)
        [packages] = folder.glob("lib/*/site-packages")
        (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    return folder / "bin" / "deceptbench"


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_package_runs_and_has_the_reference_results(source, tmp_path, require):
    if source == "wheel":
        call(sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", tmp_path, CHECKOUT)
        [requirement] = tmp_path.glob("*.whl")
    else:
        require((CHECKOUT / ".git").exists(), "needs the git history")
        requirement = f"git+{CHECKOUT.as_uri()}"
    command = install(requirement, tmp_path / "environment")
    where = call(
        command.with_name("python"), "-c", "import deceptbench; print(deceptbench.__file__)"
    )
    assert Path(where.strip()).is_relative_to(tmp_path)

    report = json.loads(call(command, "run", "--json"))
    assert (len(report["results"]), report["tracking_error"]) == (12, None)
    call(command, "leaderboard", "opspam", "--reference", "--format", "html")
    assert "svm-tfidf-word" in Path("site/board-opspam.html").read_text("utf-8")
    shown = json.loads(call(command, "leaderboard", "--reference", "--json"))["results"]
    assert len(shown) == len(list(CHECKOUT.glob("submissions/*/*.json")))
