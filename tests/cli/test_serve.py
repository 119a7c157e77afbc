import asyncio
import io
import re
import signal
import socket
import sys
from contextlib import ExitStack, contextmanager, suppress

import numpy as np
import pytest
import soxr
from hypothesis import given
from hypothesis import strategies as st
from rigs.learned import learned_model
from rigs.microphones import as_int16
from rigs.network import LAN, HomeNetwork
from rigs.running import PATIENCE_S, start_kws, wait_until
from rigs.speech import WORDS, speech
from support import KWS, RATE_HZ, assert_refused, run_kws, say, spaced
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.client import AsyncTcpClient
from wyoming.error import Error
from wyoming.event import read_event, write_event
from wyoming.info import Describe, Info
from wyoming.ping import Ping
from wyoming.wake import Detect, Detection

from kws import Listener, Spotter
from kws.model import load_window
from kws.server.framing import EventParser


@contextmanager
def serving(*options):
    with start_kws("serve", "--port", 0, "--sensitivity", 1, *options) as kws:
        kws.expect("serving on tcp://127.0.0.1:")
        yield kws, int(re.search(r"tcp://.*:(\d+)", "".join(kws.err))[1])
        assert not kws.logged("Traceback"), kws.err


@pytest.fixture(scope="module")
def port():
    with serving() as (_, port):
        yield port


def stream(audio, names=None, rate_hz=RATE_HZ, channels=1, clock_ms=None):
    """What Home Assistant sends: no audio-stop."""
    data, layout = as_int16(audio), (rate_hz, 2, channels)
    yield Detect(names).event()
    yield AudioStart(*layout).event()
    for start in range(0, len(data), 2048):
        timestamp = None if clock_ms is None else clock_ms + start // 32
        yield AudioChunk(*layout, data[start : start + 2048], timestamp).event()


async def converse(port, events):
    """Every answer, up to the pong that shows that all has been handled."""
    answers = []
    async with asyncio.timeout(3 * PATIENCE_S), AsyncTcpClient("127.0.0.1", port) as client:
        for event in (*events, Ping().event()):
            await client.write_event(event)
            await asyncio.sleep(0)
        while (answer := await client.read_event()) and answer.type != "pong":
            answers.append(answer)
    return answers


def ask(port, *events):
    return asyncio.run(converse(port, events))


def names_in(answers):
    return [answer.data.get("name", answer.type) for answer in answers]


def test_describe_offers_each_word(port):
    (answer,) = ask(port, Describe().event())
    (program,) = Info.from_event(answer).wake
    assert program.installed
    assert tuple(model.name for model in program.models) == load_window().keywords
    assert all(model.installed and model.languages == ["en"] for model in program.models)


def test_typed_wake_words_are_offered_and_each_client_has_its_own_state():
    phrases = ["hey toaster", "hello computer"]

    async def together(port):
        streams = [stream(speech([phrase])) for phrase in phrases]
        return await asyncio.gather(*(converse(port, events) for events in streams))

    with serving("--keyword", "Hey Toaster", "--keyword", phrases[1]) as (_, port):
        (answer,) = ask(port, Describe().event())
        assert [model.name for model in Info.from_event(answer).wake[0].models] == phrases
        assert list(map(names_in, asyncio.run(together(port)))) == [[each] for each in phrases]


def test_learned_and_kept_words_are_offered_and_heard(tmp_path):
    words = ["hey toaster", "yes"]
    learned_model(words[0], keep=("yes",)).save(tmp_path / "mine.kws")
    with serving("--model", tmp_path / "mine.kws") as (_, port):
        (answer,) = ask(port, Describe().event())
        assert [model.name for model in Info.from_event(answer).wake[0].models] == words
        audio = spaced([*map(say, [*words, "stop"])])
        assert names_in(ask(port, *stream(audio), AudioStop().event())) == words


def test_only_the_word_asked_for_is_reported_and_on_the_clients_clock(port):
    (answer,) = ask(port, *stream(speech(), ["stop"], clock_ms=1_000_000))
    detection = Detection.from_event(answer)
    assert detection.name == "stop"
    assert 1_002_000 < detection.timestamp < 1_003_500


def test_not_detected_follows_only_the_end_of_a_stream_without_a_word(port):
    silence, stop = np.zeros(RATE_HZ), AudioStop().event()
    assert ask(port, *stream(silence)) == []
    cut_short = np.trim_zeros(speech(["yes"]), "b")
    answers = ask(port, *stream(cut_short), stop, *stream(silence), stop)
    assert names_in(answers) == ["yes", "not-detected"]


def test_other_rates_and_stereo_are_converted(port):
    frames = np.outer(soxr.resample(speech(), RATE_HZ, 44_100), (0, 1))
    assert names_in(ask(port, *stream(frames, rate_hz=44_100, channels=2))) == WORDS


def test_audio_that_the_converter_holds_back_is_heard_at_the_end(port):
    audio = np.pad(say("yes"), (15_840 - len(say("yes")), 0))  # it ends before the second hop
    frames = np.outer(soxr.resample(audio, RATE_HZ, 48_000), (0, 1))
    (answer,) = ask(port, *stream(frames, rate_hz=48_000, channels=2), AudioStop().event())
    assert (answer.data["name"], answer.data["timestamp"]) == ("yes", 990)


def test_no_audio_is_lost_between_odd_chunks_or_when_the_layout_changes(port):
    samples = np.frombuffer(as_int16(speech(["stop"])), "<i2")
    (found,) = Spotter(sensitivity=1).feed(samples)
    end = round(found.time * RATE_HZ)  # so that the time of the word is that of all the audio
    mono, stereo = samples[: end - 10].tobytes(), samples[end - 10 : end].repeat(2).tobytes()
    chunks = [AudioChunk(RATE_HZ, 2, 1, mono[at : at + 321]) for at in range(0, len(mono), 321)]
    chunks.append(AudioChunk(RATE_HZ, 2, 2, stereo))
    (answer,) = ask(port, *(chunk.event() for chunk in chunks), AudioStop().event())
    assert Detection.from_event(answer) == Detection("stop", round(1000 * found.time))


def test_a_hundred_streams_each_get_the_detections_they_would_alone(port):
    recordings = [np.pad(speech(WORDS[:: (-1) ** n]), (97 * n, 0)) for n in range(100)]

    async def together():
        return await asyncio.gather(*(converse(port, stream(audio)) for audio in recordings))

    spotter = Spotter(sensitivity=1)
    for audio, answers in zip(recordings, asyncio.run(together()), strict=True):
        alone = Listener([np.frombuffer(as_int16(audio), "<i2")], spotter)
        expected = [(found.label, round(1000 * found.time)) for found in alone]
        assert expected
        assert [(each.data["name"], each.data["timestamp"]) for each in answers] == expected


def test_a_live_client_whose_audio_is_read_in_batches_loses_none_of_it(port):
    async def live(events):
        async with AsyncTcpClient("127.0.0.1", port) as client:
            for event in events:
                await client.write_event(event)
                await asyncio.sleep(0.01)
            return [await asyncio.wait_for(client.read_event(), PATIENCE_S) for _ in WORDS]

    assert asyncio.run(live(stream(speech()))) == ask(port, *stream(speech()))


@given(st.lists(st.integers(0, 1000), max_size=30).map(sorted))
def test_events_are_parsed_as_wyoming_does_however_they_arrive(cuts):
    sent = io.BytesIO()
    for event in (*stream(np.full(40, 10 / 32768), ["ça va"], clock_ms=5), AudioStop().event()):
        write_event(event, sent)
    sent.write(b'{"type": "x", "data": {"a": 1, "b": 2}, "data_length": 8}\n{"b": 3}' * 2)
    sent.write(b'{"type": "y", "data": {"a": 1}, "data_length": null, "payload_length": -1}\n')
    sent.seek(0)
    parser, pieces = EventParser(), np.split(np.frombuffer(sent.getvalue(), np.uint8), cuts)
    parsed = [event for piece in pieces for event in parser.feed(piece.tobytes())]
    assert len(parsed) == 7
    assert parsed == [*iter(lambda: read_event(sent), None)]


def refusal(port, message=b""):
    with socket.create_connection(("127.0.0.1", port), PATIENCE_S) as client:
        client.sendall(message)
        return Error.from_event(read_event(client.makefile("rb"))).text


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (b'{"type": "audio-chunk", "payload_length": 2000000}', "shorter chunks"),
        (b'{"type": "describe", "data_length": 2000000}', "shorter chunks"),
        (b'{"type": "detect", "data": {"names": ["alexa"]}}', "use yes, no"),
        (b'{"type": "audio-chunk", "data": {"rate": 1, "width": 2, "channels": 1}}', "1 Hz"),
        (b'{"type": "audio-chunk", "data": {"rate": 16000, "width": 3, "channels": 1}}', "16-bit"),
        (b'{"type": "audio-chunk"}', "not a valid"),
        pytest.param(b" " * 65_535 + b"{}", "not a valid", id="a long header"),
        (b'{"type": "ping", "data_length": 2}\n[]', "not a valid"),
        (b'{"type": "ping", "payload_length": "1"}', "not a valid"),
        (b"[]", "not a valid"),
        (b"GET / HTTP/1.1", "not a valid"),
    ],
)
def test_a_bad_message_costs_only_its_own_connection(port, message, cause):
    assert cause in refusal(port, message + b"\n")
    assert names_in(ask(port, Describe().event())) == ["info"]


def test_an_idle_client_is_dropped_but_a_muted_satellite_is_not():
    async def mute_and_speak(port):
        async with AsyncTcpClient("127.0.0.1", port) as satellite:
            for count, event in enumerate(stream(speech(["yes"]))):
                if count == 2:
                    for _ in range(2):
                        assert "idle" in await asyncio.to_thread(refusal, port)
                await satellite.write_event(event)
            return await asyncio.wait_for(satellite.read_event(), PATIENCE_S)

    with serving("--idle-timeout", 0.3) as (_, port):
        assert names_in([asyncio.run(mute_and_speak(port))]) == ["yes"]


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 0)])
def test_connections_are_limited_and_do_not_delay_the_exit(stop, status):
    with serving("--max-connections", 1) as (kws, port):
        with socket.create_connection(("127.0.0.1", port)):
            assert "already 1" in refusal(port)
        wait_until(lambda: ask(port) == [])
        with socket.create_connection(("127.0.0.1", port)):
            assert kws.finish(stop) == status


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_stopping_as_clients_connect_is_quiet(stop):
    with serving() as (kws, port), ExitStack() as clients:
        kws.send_signal(signal.SIGSTOP)  # so that it meets the signal and the clients together
        for count in range(100):
            if count == 5:
                kws.send_signal(stop)
                kws.send_signal(signal.SIGCONT)
            with suppress(ConnectionError):
                clients.enter_context(socket.create_connection(("127.0.0.1", port)))
        kws.finish()
        assert kws.err[1:] == []


DISCOVER = f"""
import socket, wyoming.event, wyoming.info, zeroconf
kind = "_wyoming._tcp.local."
found = zeroconf.Zeroconf(["{LAN}"]).get_service_info(kind, "kws-hall." + kind, 15_000)
print(*found.parsed_addresses())
stream = socket.create_connection((found.parsed_addresses()[0], found.port)).makefile("rwb")
wyoming.event.write_event(wyoming.info.Describe().event(), stream)
print(wyoming.event.read_event(stream).data["wake"][0]["name"])
"""


@pytest.mark.parametrize("host", ["0.0.0.0", "::", LAN])
def test_home_assistant_discovers_one_address_that_answers_with_the_name(host):
    serve = (*KWS, "serve", "--zeroconf", "--name", "hall", "--host", host)
    with HomeNetwork() as network, network.start(*serve) as kws:
        kws.expect("serving on")
        assert network.run(sys.executable, "-c", DISCOVER) == [LAN, "kws hall"]


def test_an_announcement_that_no_one_could_see_is_refused():
    assert_refused(run_kws("serve", "--zeroconf", "--port", 0), "--host 0.0.0.0")


SATELLITE = f"""
import signal, socket
client = socket.create_connection(("{LAN}", 10400))
client.sendall(b'{{"type": "detect"}}\\n{{"type": "ping"}}\\n')
print(client.recv(99), flush=True)
signal.pause()
"""


def test_a_satellite_that_vanishes_is_dropped():
    serve = (*KWS, "serve", "--host", "0.0.0.0", "--idle-timeout", 1)
    with HomeNetwork() as network, network.start(*serve) as kws:
        kws.expect("serving on")
        with network.start(sys.executable, "-c", SATELLITE) as satellite:
            assert "pong" in wait_until(lambda: satellite.out)[0]
            network.run("ip", "link", "set", "lo", "down")
            kws.expect("dropped")


def test_a_port_in_use_is_refused(port):
    assert_refused(run_kws("serve", "--port", port), "already in use", "--port")
