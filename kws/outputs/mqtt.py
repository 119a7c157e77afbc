"""Publishes detections to an MQTT broker, and takes the commands of any controls from it."""

import json
import logging
import ssl
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import unquote, urlsplit

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode
from paho.mqtt.reasoncodes import ReasonCode

from kws.arrays import Floats
from kws.errors import KwsError
from kws.events import Detection
from kws.outputs.base import Output, fields
from kws.outputs.controls import Control
from kws.outputs.discovery import Topics
from kws.outputs.worker import Worker

log = logging.getLogger(__name__)

FRESH_S = 15.0  # a command delivered later than this would surprise whoever spoke it
_PORTS = {"mqtt": 1883, "mqtts": 8883}
_KEEPALIVE_S = 15
_LONGEST_RETRY_S = 4
_GOODBYE_S = 0.2
_SHOWN_BYTES = 40


class _Client(Client):
    """Keeps the error that ends its thread: an output that has died must not look healthy."""

    error: Exception | None = None

    def loop_forever(
        self, timeout: float = 1.0, retry_first_connection: bool = False
    ) -> MQTTErrorCode:
        try:
            return super().loop_forever(timeout, retry_first_connection)
        except Exception as error:
            self.error = error
            return MQTTErrorCode.MQTT_ERR_UNKNOWN


@dataclass(frozen=True)
class Broker:
    url: str  # mqtt://[user@]host[:port], or mqtts:// for TLS
    password_file: Path | None = None
    ca_file: Path | None = None
    discovery_prefix: str = "homeassistant"

    def client(self, client_id: str) -> _Client:
        """Set to connect once its loop runs."""
        try:
            url = urlsplit(self.url)
            port = url.port or _PORTS[url.scheme]
            if url.scheme not in _PORTS or not url.hostname or url.path.strip("/"):
                raise ValueError
        except KeyError, ValueError:
            raise KwsError("give the broker as mqtt://[USER@]HOST[:PORT], or mqtts://") from None
        if url.password is not None:
            raise KwsError("other users can see a password in the URL: use --mqtt-password-file")
        if self.password_file and not url.username:
            raise KwsError("an MQTT password needs a user: give the broker as mqtt://USER@HOST")
        if self.ca_file and url.scheme != "mqtts":
            raise KwsError("--mqtt-ca is for TLS: give the broker as mqtts://HOST")
        if set(self.discovery_prefix) & set("+#"):
            raise KwsError("the discovery prefix holds an MQTT wildcard: leave out + and #")
        client = _Client(CallbackAPIVersion.VERSION2, client_id)
        if url.username:
            client.username_pw_set(unquote(url.username), self._password())
        if url.scheme == "mqtts":
            try:
                context = ssl.create_default_context(cafile=self.ca_file)
            except OSError as error:
                raise KwsError(f"cannot read {self.ca_file} as PEM certificates: {error}") from None
            # With this default, Python refuses a CA made as mosquitto's manual says.
            context.verify_flags &= ~ssl.VERIFY_X509_STRICT
            client.tls_set_context(context)
        client.connect_async(url.hostname, port, _KEEPALIVE_S)
        return client

    def _password(self) -> str | None:
        if self.password_file is None:
            return None
        try:
            return self.password_file.read_text("utf-8-sig").rstrip("\n")
        except UnicodeDecodeError:
            raise KwsError(f"{self.password_file} is not UTF-8 text: save it as that") from None


class Mqtt(Output):
    """Reconnects for ever, unless the first attempt shows that the settings are wrong."""

    def __init__(
        self,
        broker: Broker,
        name: str,
        keywords: Sequence[str],
        live: bool,
        controls: Sequence[Control] = (),
    ) -> None:
        super().__init__()
        self._url, self._topics, self._live = broker.url, Topics(name), live
        prefix = self._prefix = broker.discovery_prefix
        self._configs = self._topics.discovery(prefix, keywords, controls) if prefix else {}
        self._controls = {self._topics.command(control): control for control in controls}
        self._state_lock = threading.Lock()  # the state that is read last must be sent last
        self._shown: dict[Control, str] = {}
        self._connected = threading.Event()
        self._proven = False
        self._problem = ""
        self._error: KwsError | None = None

        client = self._client = broker.client(self._topics.node)
        client.will_set(self._topics.status, "offline", qos=1, retain=True)
        client.reconnect_delay_set(1, _LONGEST_RETRY_S)
        client.on_connect = lambda _client, _data, _flags, reason, _more: self._answered(reason)
        client.on_connect_fail = lambda *_: self._failed(sys.exception())
        client.on_disconnect = lambda *_: self._lost("closed the connection", False)
        client.on_message = lambda _client, _data, message: self._received(message)
        client.loop_start()  # only then does paho leave all writing to one thread, as TLS needs
        self.callback(self._leave)
        self._worker = self.enter_context(Worker(self._url, self._publish, live))
        # A recording may be over in a moment: find out first whether its words can be sent.
        deadline = time.monotonic() + FRESH_S
        while not (live or self._connected.wait(0.05)):
            if time.monotonic() > deadline:
                self._lost("does not answer", True)
            self._check()

    def audio(self, samples: Floats) -> None:
        self._check()
        if self._connected.is_set():  # a state that was queued would follow the one on connecting
            for control in self._controls.values():
                self._show(control, repeat=False)

    def heard(self, detection: Detection) -> None:
        now = datetime.now(UTC).isoformat(timespec="milliseconds")
        event = fields(detection) | {"device": self._topics.name, "at": now}
        self._worker.put((json.dumps(event), time.monotonic() + FRESH_S))

    def _check(self) -> None:
        self._worker.check()
        if error := self._client.error or self._error:
            raise error

    def _publish(self, item: tuple[str, float]) -> None:
        event, deadline = item
        fresh_s = deadline - time.monotonic()
        if fresh_s < 0 or not self._connected.wait(fresh_s):
            log.warning("%s was unreachable for too long, so it misses %s", self._url, event)
        elif not self._confirmed(self._topics.detection, event, FRESH_S):
            log.warning(
                "%s has not confirmed %s; it is sent again on reconnecting", self._url, event
            )

    def _confirmed(self, topic: str, payload: str, timeout_s: float, retain: bool = False) -> bool:
        message = self._client.publish(topic, payload, qos=1, retain=retain)
        with suppress(RuntimeError):  # the connection has just gone
            message.wait_for_publish(timeout_s)
            return message.is_published()
        return False

    def _answered(self, reason: ReasonCode) -> None:
        if reason.is_failure:
            mistake = reason != "Server unavailable"
            self._lost(f"refused us ({reason}): check the user and password", mistake)
            return
        # The broker answers with the configs that it has kept, among them any that are outdated.
        for topic in [*self._controls, *self._topics.config_filters(self._prefix)]:
            self._client.subscribe(topic)  # at QoS 0 they all come at once, before a short run ends
        for topic, config in self._configs.items():
            self._client.publish(topic, config, qos=1, retain=True)
        for control in self._controls.values():
            self._show(control)
        self._client.publish(self._topics.status, "online", qos=1, retain=True)
        log.info("connected to %s", self._url)
        self._proven, self._problem = True, ""
        self._connected.set()

    def _received(self, message: MQTTMessage) -> None:
        if control := self._controls.get(message.topic):
            self._obey(control, message)
        elif message.retain and message.topic not in self._configs:
            # At QoS 0 it is not queued behind the configs, and the next connection would repeat it.
            self._client.publish(message.topic, "", retain=True)

    def _obey(self, control: Control, message: MQTTMessage) -> None:
        if message.retain:
            log.warning("ignored a retained command on %s: it may be long outdated", message.topic)
        elif message.payload:  # an empty one only clears a retained command
            before = control.state()
            try:
                control.set(message.payload.decode().strip())
            except ValueError:
                shown = message.payload[:_SHOWN_BYTES]
                log.warning("ignored %r on %s: send %s", shown, message.topic, control.expected)
            self._show(control, repeat=control.state() == before)  # each command gets one answer

    def _show(self, control: Control, repeat: bool = True) -> None:
        with self._state_lock:
            if (state := control.state()) != self._shown.get(control) or repeat:
                self._shown[control] = state
                self._client.publish(self._topics.state(control), state, qos=1, retain=True)

    def _failed(self, error: BaseException | None) -> None:
        if isinstance(error, ssl.SSLCertVerificationError):
            # Not a sure mistake: a Pi's clock is wrong until it has been set from the network.
            self._lost(f"is not trusted ({error.verify_message}): check --mqtt-ca", False)
        else:
            self._lost(f"cannot be reached ({error}): check the address", False)

    def _lost(self, problem: str, mistake: bool) -> None:
        self._connected.clear()
        if not self._proven and (mistake or not self._live):
            self._error = self._error or KwsError(f"{self._url} {problem}")
        elif not (self._error or self._problem):
            log.warning("%s %s; retrying", self._url, problem)
        self._problem = problem

    def _leave(self) -> None:
        left = threading.Event()
        self._client.on_disconnect = lambda *_: left.set()
        # Unconfirmed, the connection is left to drop, and the broker publishes our will instead.
        if self._connected.is_set() and self._confirmed(
            self._topics.status, "offline", _GOODBYE_S, retain=True
        ):
            self._client.disconnect()
            left.wait(_GOODBYE_S)
