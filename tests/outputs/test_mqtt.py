import json
import re
import ssl
import threading

import pytest
from rigs.broker import PASSWORD, USER
from rigs.microphones import UsbMicrophone
from rigs.running import free_port, start_kws, wait_until
from rigs.speech import LISTEN, WORDS, printed, speech, speech_file
from support import assert_refused, run_kws

from kws import Detection
from kws.model import load_window
from kws.outputs import mqtt
from kws.outputs.discovery import Topics

DETECTION, STATUS = "kws/hall/detection", "kws/hall/status"
HALL = (*LISTEN, "--name", "hall")


def labels(broker, count):
    return [json.loads(payload)["label"] for payload in broker.payloads(DETECTION, count)]


def test_words_status_and_a_trigger_for_each_word_are_published(broker, tmp_path):
    url = f"mqtt://127.0.0.1:{broker.port}"
    assert printed(run_kws(*HALL, "--input", speech_file(tmp_path), "--mqtt", url)) == WORDS
    assert labels(broker, 2) == WORDS
    assert broker.payloads(STATUS, 2) == ["online", "offline"]
    for word in load_window().keywords:
        (config,) = broker.payloads(f"homeassistant/device_automation/kws-hall/{word}/config", 1)
        expected = {"automation_type": "trigger", "topic": DETECTION, "payload": word}
        assert expected.items() <= json.loads(config).items()


def test_only_our_own_triggers_of_words_that_are_gone_are_removed(broker):
    settings = mqtt.Broker(f"mqtt://127.0.0.1:{broker.port}")
    gone = [f"old{number}" for number in range(30)]
    for name, words in (("hall", [*gone, "kept"]), ("shed", gone), ("hall", ["kept", "new"])):
        with mqtt.Mqtt(settings, name, words, live=False):
            broker.payloads(f"homeassistant/event/kws-{name}/word/config", 1)
    removed = {f"homeassistant/device_automation/kws-hall/{word}/config" for word in gone}
    wait_until(lambda: {each.topic for each in broker.messages[1:] if not each.payload} == removed)
    latest = broker.payloads("homeassistant/event/kws-hall/word/config", 2)[-1]
    assert json.loads(latest)["event_types"] == ["kept", "new"]


def test_a_word_heard_while_the_broker_restarts_arrives_and_a_crash_shows_as_offline(broker):
    listen = (*HALL, "--mqtt", f"mqtt://127.0.0.1:{broker.port}")
    with UsbMicrophone() as usb, start_kws(*listen, env=usb.env) as kws:
        kws.expect("listening")
        broker.payloads(STATUS, 1)
        broker.stop()
        kws.expect("retrying")
        usb.play(speech(["yes"]))
        assert kws.labels(1) == ["yes"]
        broker.start()
        assert labels(broker, 1) == ["yes"]
        assert broker.payloads(STATUS, 2)[-1] == "online"
    wait_until(lambda: broker.payloads(STATUS, 3)[-1] == "offline")


def test_tls_and_a_password_from_a_file(broker, tmp_path):
    password = tmp_path / "password"
    listen = [*HALL, "--input", speech_file(tmp_path), "--mqtt-password-file", password]
    listen += ["--mqtt", f"mqtts://{USER}@localhost:{broker.tls_port}"]
    password.write_text("wrong")
    assert_refused(run_kws(*listen), "not trusted")
    listen += ["--mqtt-ca", broker.certificate]
    assert_refused(run_kws(*listen), "check the user and password")
    password.write_text(f"\ufeff{PASSWORD}\r\n")
    assert printed(run_kws(*listen)) == WORDS
    assert labels(broker, 2) == WORDS


def test_a_home_made_ca_is_trusted_under_the_defaults_of_python_3_13(broker, tmp_path, monkeypatch):
    strict = ssl.create_default_context(cafile=broker.certificate)
    strict.verify_flags |= ssl.VERIFY_X509_STRICT
    monkeypatch.setattr(ssl, "create_default_context", lambda cafile: strict)
    (tmp_path / "password").write_text(PASSWORD)
    url = f"mqtts://{USER}@localhost:{broker.tls_port}"
    settings = mqtt.Broker(url, tmp_path / "password", broker.certificate)
    with mqtt.Mqtt(settings, "hall", WORDS, live=False):
        assert broker.payloads(STATUS, 1) == ["online"]


def test_only_one_thread_uses_the_tls_connection(broker, tmp_path, monkeypatch):
    """OpenSSL does not allow two at once: the connection breaks, and a word is sent twice."""
    senders, send = set(), ssl.SSLSocket.send
    monkeypatch.setattr(
        ssl.SSLSocket, "send", lambda *args: senders.add(threading.get_ident()) or send(*args)
    )
    (tmp_path / "password").write_text(PASSWORD)
    url = f"mqtts://{USER}@localhost:{broker.tls_port}"
    settings = mqtt.Broker(url, tmp_path / "password", broker.certificate)
    with mqtt.Mqtt(settings, "hall", WORDS, live=False) as output:
        output.heard(Detection("yes", 1, 1))
        assert labels(broker, 1) == ["yes"]
    assert len(senders) == 1


def test_an_error_on_the_network_thread_is_fatal(broker, monkeypatch):
    monkeypatch.setattr(Topics, "config_filters", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        mqtt.Mqtt(mqtt.Broker(f"mqtt://127.0.0.1:{broker.port}"), "hall", WORDS, live=False)


def test_a_certificate_for_another_name_is_refused(broker):
    url = f"mqtts://127.0.0.1:{broker.tls_port}"
    assert_refused(
        run_kws(*HALL, "--demo", "--mqtt", url, "--mqtt-ca", broker.certificate), "mismatch"
    )


def test_a_word_that_has_gone_stale_is_dropped_aloud(broker, monkeypatch, warnings_logged):
    monkeypatch.setattr(mqtt, "FRESH_S", 0.5)
    broker.stop()
    settings = mqtt.Broker(f"mqtt://127.0.0.1:{broker.port}")
    with mqtt.Mqtt(settings, "hall", WORDS, live=True) as output:
        output.heard(Detection("yes", 1, 1))
        wait_until(lambda: any('misses {"label": "yes"' in line for line in warnings_logged))
        monkeypatch.undo()
        broker.start()
        output.heard(Detection("stop", 2, 1))
        assert labels(broker, 1) == ["stop"]


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("mqtt://{address}", "cannot be reached"),
        ("{address}", "mqtt://[USER@]HOST"),
        ("mqtt://kws:secret@{address}", "--mqtt-password-file"),
    ],
)
def test_a_broker_that_cannot_work_is_refused(url, cause):
    done = run_kws("listen", "--demo", "--mqtt", url.format(address=f"127.0.0.1:{free_port()}"))
    assert_refused(done, cause)
    assert "secret" not in done.stderr


def test_any_names_make_valid_and_distinct_topics():
    words = ["lights on", "lights_on", "a/b", "#", "+", "größer", "明かり"]
    topics = Topics("Ann's room/#").discovery("homeassistant", words)
    assert len(topics) == len(words) + 2
    assert all(re.fullmatch(r"homeassistant(/[\w-]+){3}/config", t, re.ASCII) for t in topics)
