"""The web export in Chromium: its module against the `c` export, and its page on a microphone."""

import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from exported import job_of
from playwright.sync_api import Error, expect
from rigs.browser import INSECURE_HOST, chromium, served
from rigs.lineups import ODD_LABEL, c_detections, every_kind, real_words, spoken
from rigs.microphones import PulseMicrophone
from rigs.running import PATIENCE_S, wait_until
from support import RATE_HZ

from kws.errors import KwsError
from kws.export.targets import export

ALLOW, REFUSE = "--use-fake-ui-for-media-stream", "--use-fake-ui-for-media-stream=deny"
MANUAL = Path(__file__).parents[2] / "docs/web.md"
SAID = ["stop", "hey toaster", "lights off", "good morning", "stop"]
HEARD = ["hey toaster", "lights off", ODD_LABEL, "stop"]

expect.set_options(timeout=1000 * PATIENCE_S)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    export(job_of(**every_kind()), "web", folder)
    export(job_of("default", prefix="web"), "web", folder / "default")
    return folder


@pytest.fixture(scope="module")
def site(folder):
    with served(folder) as address:
        yield address


class TestModule:
    @pytest.fixture(scope="class")
    @staticmethod
    def run(site):
        """The body of a function that has a new `spotter`, `Spotter`, and `audio` as floats."""
        with chromium() as page:

            def run(body, audio=(), path=""):
                page.goto(site + path)
                program = f"""async (text) => {{
                    const {{ Spotter }} = await import("./spotter.js");
                    const spotter = await Spotter.load();
                    const audio = new Float32Array(JSON.parse(text));
                    const hear = () => [...spotter.feed(audio), ...spotter.flush()];
                    {body} }}"""
                return page.evaluate(program, str(np.asarray(audio, float).tolist()))

            yield run

    def test_any_blocks_of_either_type_give_exactly_the_c_exports_events(self, run, tmp_path):
        audio = spoken(*SAID)[: -RATE_HZ * 9 // 10]  # only a flush gives the last word
        found = c_detections(tmp_path, audio, **every_kind())
        assert [one.label for one in found] == HEARD
        body = """
            const integers = Int16Array.from(audio, (x) => x * 32768), found = [];
            for (let at = 0, size = 0; at < audio.length; at += size++) {
                found.push(...spotter.feed(integers.subarray(at, at + size)));
            }
            return [[...found, ...spotter.flush()], hear()];"""
        assert run(body, audio) == [[vars(one) for one in found]] * 2

    def test_real_words_and_sensitivities_are_those_of_the_c_export(self, run, data, tmp_path):
        audio = real_words(data, noise=0.1)
        found = c_detections(tmp_path, audio, "default", sensitivity={"*": 0, "yes": 1})
        body = """
            const before = hear();
            spotter.setSensitivity(1, "yes");
            spotter.setSensitivity(0);
            const tuned = hear();
            spotter.enable("yes", false);
            return [before, tuned, hear()];"""
        before, tuned, without_yes = run(body, audio, "default/")
        assert before != tuned == [vars(one) for one in found]
        assert tuned != without_yes == [one for one in tuned if one["label"] != "yes"]

    @pytest.mark.parametrize("rate", [8000, 22050, 44100, 48000, 96000])
    def test_resampling_keeps_what_is_in_band_and_nothing_else(self, run, rate):
        def tones(frequencies_hz, rate):
            return np.sin(2 * np.pi * np.outer(np.arange(rate // 4) / rate, frequencies_hz)).sum(1)

        kept = [hz for hz in (100, 3300, 6900) if hz < 0.44 * rate]
        beyond = [hz for hz in (8400, 10500, 19000) if hz < 0.5 * rate]
        body = f"""
            const resampler = new (await import("./resampler.js")).Resampler({rate}), out = [];
            for (let at = 0, size = 0; at < audio.length; at += size++) {{
                out.push(...resampler.push(audio.subarray(at, at + size)));
            }}
            return out;"""
        resampled = run(body, tones(kept + beyond, rate))[100:3900]
        np.testing.assert_allclose(resampled, tones(kept, RATE_HZ)[100:3900], atol=1e-3)

    @pytest.mark.parametrize(
        ("call", "cause"),
        [
            ("spotter.feed([0, 0])", "Float32Array"),
            ("spotter.feed(Float32Array.of(0, NaN))", "from -1 to 1"),
            ("spotter.feed(Float32Array.of(0, 12000))", "from -1 to 1"),
            ("spotter.feed(audio, 44.1)", "not 44.1"),
            ("spotter.setSensitivity(80)", "from 0 to 1"),
            ("spotter.enable('lights on')", 'no word "lights on"'),
            ("await Spotter.load('absent.wasm')", "404"),
        ],
    )
    def test_a_mistake_is_explained(self, run, call, cause):
        with pytest.raises(Error, match=cause):
            run(call)

    def test_damaged_weights_are_refused(self, run):
        body = """
            const bytes = new Uint8Array(await (await fetch("spotter.wasm")).arrayBuffer());
            await Spotter.load(bytes);
            bytes[bytes.length >> 1] ^= 1;
            return Spotter.load(bytes).catch((error) => error.message);"""
        assert "damaged" in run(body)

    def test_the_types_name_what_the_module_has(self, run, folder):
        declared = re.search(
            r"class Spotter {(.*?)^}", (folder / "spotter.d.ts").read_text(), re.S | re.M
        )
        members = re.findall(r"^  (?:private |readonly )?(\w+)[(:]", declared[1], re.M)
        body = "return [spotter, Spotter.prototype].flatMap(Object.getOwnPropertyNames);"
        assert sorted(run(body)) == sorted(members)


def start(page, address):
    page.goto(address)
    page.get_by_label("Start listening").click()


def assert_shows(page, phrase):
    expect(page.get_by_role("status")).to_contain_text(phrase)


def pactl(room, command):
    return subprocess.check_output(["pactl", *command.split()], env=room.env, text=True)


@contextmanager
def plugged_in(rate):
    """Chromium runs at the server's rate, and takes no monitor for a microphone."""
    with PulseMicrophone() as room:
        room.stop()
        room.env["PULSE_CONFIG"] = str(room.folder / "daemon.conf")
        (room.folder / "daemon.conf").write_text(f"default-sample-rate = {rate}\n")
        room.start()
        pactl(
            room, f"load-module module-remap-source source_name=usb master=room.monitor rate={rate}"
        )
        pactl(room, "set-default-source usb")
        with chromium(ALLOW, env=room.env) as page:
            yield room, page


@pytest.mark.parametrize("rate", [44100, 48000])
def test_the_page_hears_a_microphone_shows_labels_as_text_and_sends_nothing(site, rate):
    with plugged_in(rate) as (room, page):
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.set_viewport_size({"width": 320, "height": 640})
        start(page, site)
        assert_shows(page, "Say “hey toaster” first")
        assert page.evaluate("microphone.rate") == rate
        page.get_by_role("button", name="lights off").click()
        room.play(spoken(*SAID))
        expect(page.locator("#heard bdi")).to_have_text(["stop", ODD_LABEL, "hey toaster"])
        assert_shows(page, "Say one of the words")
        assert page.locator("img").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") == 320
        assert all(re.fullmatch(re.escape(site) + r"(\w+\.\w+)?", url) for url in requests)


def test_the_page_follows_a_microphone_that_is_muted_stopped_and_lost(site):
    def recorders():
        return pactl(room, "list source-outputs").count("Chrom")

    with plugged_in(48000) as (room, page):
        start(page, site)
        assert_shows(page, "silent")
        assert recorders()
        page.get_by_label("Stop listening").click()
        wait_until(lambda: not recorders())
        page.get_by_label("Start listening").click()
        assert_shows(page, "Listening")
        room.stop()
        assert_shows(page, "disconnected")


def test_the_manuals_program_hears_but_not_what_was_said_while_the_page_was_stuck(site):
    (program,) = re.findall(r"^```js\n(.*?)^```", MANUAL.read_text(), re.M | re.S)
    with plugged_in(48000) as (room, page):
        logged = []
        page.on("console", lambda message: logged.append(message.text))
        html = (
            f'<button>Go</button><script type="module">{program}; document.title = "ready"</script>'
        )
        page.route(site, lambda route: route.fulfill(body=html, content_type="text/html"))
        page.goto(site)
        expect(page).to_have_title("ready")
        with page.expect_console_message():
            page.get_by_role("button").click()
        with page.expect_event("dialog") as stuck:
            page.evaluate("setTimeout(alert)")
        room.play(np.pad(spoken("hey toaster", "lights off"), (0, 2 * RATE_HZ)))
        stuck.value.dismiss()
        with page.expect_console_message(lambda message: "stop" in message.text):
            room.play(spoken("hey toaster", "stop"))
        assert [line.rstrip(" .0123456789") for line in logged[1:]] == [
            "hey toaster",
            "armed",
            "stop",
        ]


def test_the_page_says_why_it_cannot_listen(site, folder):
    with PulseMicrophone() as room, chromium(ALLOW, env=room.env) as page:
        start(page, site)
        assert_shows(page, "No microphone")
    with chromium(REFUSE, "--use-fake-device-for-media-stream") as page:
        start(page, site)
        assert_shows(page, "blocked")
        page.goto(site.replace("127.0.0.1", INSECURE_HOST))
        assert_shows(page, "HTTPS")
        page.goto((folder / "index.html").as_uri())
        assert_shows(page, "web server")
        page.route("**/spotter.wasm", lambda route: route.fulfill(status=404))
        page.goto(site)
        assert_shows(page, "could not be loaded")


def test_without_the_compiler_the_error_names_the_extra(tmp_path):
    with mock.patch.dict(sys.modules, ziglang=None), pytest.raises(KwsError, match=r"\.\[web\]"):
        export(job_of("tiny"), "web", tmp_path)
    assert not list(tmp_path.iterdir())
