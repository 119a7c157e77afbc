"""The real ESPHome: an ESP32-S3's source is generated, and its `host` platform is built and run."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from exported import job_of
from rigs.lineups import ODD_LABEL, c_detections, every_kind, real_words, spoken
from support import RATE_HZ

from kws.export.targets import export

ESPHOME = os.environ.get("KWS_ESPHOME", Path(sys.prefix, "esphome/bin/esphome"))
RIG = Path(__file__).parent / "esphome_host"
MANUAL = Path(__file__).parents[2] / "docs/esphome.md"
SECRETS = f"{{wifi_ssid: home, wifi_password: password, api_key: {'a2tr' * 10}a2s=}}"


def generate(configuration):
    """Without a network, so that it can fetch nothing."""
    command = ["unshare", "--net", "--map-root-user", ESPHOME, "compile", "--only-generate"]
    return subprocess.run([*command, configuration], capture_output=True, text=True, check=False)


def sources_of(configuration):
    done = generate(configuration)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "WARNING" not in done.stderr
    return next(configuration.parent.glob(".esphome/build/*/src"))


def example_of(job, folder):
    export(job, "esphome", folder, overwrite=True)
    (folder / "secrets.yaml").write_text(SECRETS)
    return folder / "example.yaml"


def test_the_example_generates_for_an_esp32_s3_without_what_an_earlier_export_left(tmp_path):
    example_of(job_of(keywords=["hey toaster"]), tmp_path)
    sources = sources_of(example_of(job_of("tiny"), tmp_path))
    export(job_of("tiny", tunable=True), "c", tmp_path / "c")
    taken = {path.name for path in sources.glob("esphome/components/kws_spotter/kws_*")}
    assert taken == {path.name for path in tmp_path.glob("c/src/*")}
    assert "USE_ESP32_VARIANT_ESP32S3" in "".join(
        path.read_text() for path in sources.parent.glob("*.*") if path.is_file()
    )


def test_the_configurations_in_the_manual_and_the_readme_generate(tmp_path):
    example = example_of(job_of("tiny", keywords=["lights on"], wake=["hey toaster"]), tmp_path)
    board = example.read_text().partition("\nkws_spotter:")[0]
    light = "\nlight: [{platform: status_led, id: lamp, pin: GPIO2}]\n"
    for page in (MANUAL, tmp_path / "README.md"):
        for block in re.findall(r"^```yaml\n(.*?)^```", page.read_text(), re.M | re.S):
            example.write_text(board + light + block[block.index("kws_spotter:") :])
            assert "DetectedTrigger" in (sources_of(example) / "main.cpp").read_text()


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("sample_rate: 16000", "sample_rate: 48000", "16000"),
        ("- kws_spotter.start:", "- kws_spotter.enable_word: lefts", "'left'"),
        ("- kws_spotter.start:", "- kws_spotter.enable_word: yes", "quotes"),
        ("  on_detected:", "  on_armed: [kws_spotter.stop: ]\n  on_detected:", "--wake"),
    ],
)
def test_a_mistake_in_the_configuration_is_explained(old, new, cause, tmp_path):
    example = example_of(job_of("tiny"), tmp_path)
    example.write_text(example.read_text().replace(old, new))
    done = generate(example)
    assert done.returncode != 0
    assert cause in done.stdout


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    """Runs commands on esphome_host/host.yaml, where audio stands for playing it."""
    folder = tmp_path_factory.mktemp("host")
    export(job_of("default"), "esphome", folder)
    export(job_of(prefix="lights", **every_kind()), "esphome", folder, overwrite=True)
    shutil.copytree(RIG, folder / "rig")
    sources = sources_of(Path(shutil.copy(RIG / "host.yaml", folder)))
    (folder / "common.h").write_text('#include "esphome/core/helpers.h"\n')
    cxx = ["c++", "-std=gnu++20", "-DUSE_HOST", "-DESPHOME_LOG_LEVEL=5", f"-I{sources}", f"-I{RIG}"]
    subprocess.run([*cxx, "common.h"], cwd=folder, check=True)  # precompiled, to halve the time
    subprocess.run(["cc", "-Os", "-c", *sources.rglob("*.c")], cwd=folder, check=True)
    inputs = [*sources.rglob("*.cpp"), *folder.glob("*.o")]
    subprocess.run([*cxx, "-include", "common.h", *inputs], cwd=folder, check=True)

    def run(*commands):
        lines = []
        for number, command in enumerate(commands):
            if isinstance(command, np.ndarray):
                command = "play", command
            if isinstance(command, tuple):
                verb, audio = command
                slots = np.rint(np.outer(audio, [0, 32768])).astype("<i4") << 16
                slots.tofile(folder / f"{number}.raw")
                command = f"{verb} {number}.raw"
            lines.append(f"{command}\n")
        printed = subprocess.check_output(
            "./a.out",
            input="".join(lines),
            cwd=folder,
            env={"HOME": folder},
            text=True,
            timeout=120,
        )
        warnings = re.findall(r"\[W\]\[\w+_spotter:\d+\]: (.*)", printed)
        return re.findall(r"^(?:\x1b\[0m)?> (.*)", printed, re.M), warnings

    return run


@pytest.fixture(scope="module")
def real(data, tmp_path_factory):
    """Real words, and the lines that they should cause."""
    audio = real_words(data)
    found = c_detections(tmp_path_factory.mktemp("c"), audio, "default")
    assert len(found) >= 4
    return audio, [f"{one.label} {one.score:.3f}" for one in found]


def test_real_words_are_heard_as_the_c_export_hears_them(host, real):
    audio, lines = real
    assert host(audio) == (lines, [])


def test_it_stops_with_its_microphone_and_starts_afresh(host, real):
    audio, lines = real
    half = audio[: int(0.8 * RATE_HZ)]
    heard, _ = host("", "ask", half, "stop", "", "", "ask", audio, "start", "", audio)
    assert heard == ["running", "capturing", *lines]


def test_lost_audio_is_reported_and_listening_goes_on(host, real):
    audio, lines = real
    heard, warnings = host("", ("flood", audio), audio)
    assert heard == lines
    assert [warning[:14] for warning in warnings] == ["Audio was lost"]


def test_a_dead_microphone_is_reported_once(host):
    heard, (warning,) = host(np.zeros(25 * RATE_HZ))
    assert not heard
    assert "only zeros" in warning


def test_sensitivity_changes_as_if_it_had_been_exported(host, data, tmp_path):
    audio = real_words(data, noise=0.1)
    found = c_detections(tmp_path, audio, "default", sensitivity={"*": 0, "yes": 1})
    heard, (warning,) = host("tune", audio)
    assert heard == [f"{one.label} {one.score:.3f}" for one in found] != host(audio)[0]
    assert "nan was not set" in warning


def test_a_wake_word_arms_every_kind_of_word_and_an_automation_may_stop_it(host):
    first = spoken("stop", "hey toaster", "lights off", "stop")
    second = spoken("lights off", "good morning", "hey toaster")
    heard, _ = host("start lights", "", first, "enable", second)
    assert heard == ["hey toaster", "armed", "stop", "lights off", ODD_LABEL, "disarmed"]
