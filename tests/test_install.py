"""The package as a user gets it: outside the checkout, with only its base dependencies."""

import json
import os
import runpy
import shlex
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import soundfile
from packaging.requirements import Requirement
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


@pytest.mark.skipif(sys.version_info >= (3, 12), reason="tflite-runtime ends at Python 3.11")
def test_the_libraries_of_32_bit_raspberry_pi_os_suffice(wheel, tmp_path):
    old = ["tflite-runtime==2.14.0", "numpy==1.26.4", "soundfile", "cffi", "typing-extensions"]
    assert_hears(installed(tmp_path, "--no-deps", wheel, "pycparser", *old))


@pytest.mark.parametrize(
    ("kernel", "bits", "runtime"),
    [
        ("aarch64", 64, "ai-edge-litert"),
        ("arm64", 64, "ai-edge-litert"),
        ("x86_64", 64, "ai-edge-litert"),
        ("aarch64", 32, "tflite-runtime"),
        ("armv7l", 32, "tflite-runtime"),
    ],
)
def test_the_runtime_suits_python_whatever_the_kernel(kernel, bits, runtime, monkeypatch):
    declared = {}
    with monkeypatch.context() as machine:
        machine.setitem(sys.modules, "setuptools", SimpleNamespace(setup=declared.update))
        machine.setattr(sys, "maxsize", 2 ** (bits - 1) - 1)
        runpy.run_path(ROOT / "setup.py")
    chosen = {
        need.name
        for need in map(Requirement, declared["install_requires"])
        if need.marker and need.marker.evaluate({"platform_machine": kernel})
    }
    assert chosen == ({runtime, "numpy"} if bits == 32 else {runtime})
