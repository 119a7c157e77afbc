"""The package as a user gets it: outside the checkout, with only its base dependencies."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import soundfile
from support import RATE_HZ, assert_refused, say

ROOT = Path(__file__).parent.parent
UV = [sys.executable, "-m", "uv", "--quiet"]


def run(*command, **options):
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(*UV, "build", ROOT, "--out-dir", folder, check=True)  # by way of the source archive
    return next(folder.glob("*.whl"))


def installed(folder, *requirements):
    run(*UV, "venv", "--python", sys.executable, folder / "env", check=True)
    run(*UV, "pip", "install", "--python", folder / "env", *requirements, check=True)
    soundfile.write(folder / "yes.wav", say("yes"), RATE_HZ)
    (folder / "export.py").write_text("raise SystemExit('a module of the user was imported')")
    env = os.environ | {"PYTHONPATH": str(folder)}
    return lambda *arguments: run(folder / "env/bin/kws", *arguments, cwd=folder, env=env)


def assert_hears(kws):
    done = kws("listen", "--input", "yes.wav", "--json")
    assert done.stderr == ""
    assert json.loads(done.stdout)["label"] == "yes"


def test_a_wheel_listens_and_exports_without_tensorflow(wheel, tmp_path):
    kws = installed(tmp_path, wheel)
    assert_hears(kws)
    assert not list(tmp_path.glob("env/lib/*/site-packages/tensorflow*"))
    for target in ("tflite", "c"):
        assert kws("export", "--target", target, "--out", target).returncode == 0
    assert_refused(kws("train", ".", "--out", "m.kws"), f"'kws[train] @ {wheel.as_uri()}'")
    assert_refused(kws("listen", "--demo", "--backend", "onnx"), "pip install 'kws[onnx] @ ")


def test_a_git_url_listens_and_its_advice_installs_an_extra(tmp_path):
    kws = installed(tmp_path, f"git+{ROOT.as_uri()}")
    assert_hears(kws)
    publish = "listen", "--demo", "--mqtt", "not a URL"
    advice = shlex.split(kws(*publish).stderr.partition("paho is not installed: ")[2])
    run(*UV, *advice, "--python", tmp_path / "env", check=True)
    assert_refused(kws(*publish), "mqtt://")
