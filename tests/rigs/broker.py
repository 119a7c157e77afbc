"""A real mosquitto on loopback, and a client that keeps all that it is sent."""

import getpass
import os
import shutil
import subprocess
from contextlib import ExitStack
from functools import partial

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion
from rigs.running import Running, free_port, wait_until

USER, PASSWORD = "kws", "pass wörd"
NEW_KEY = "-newkey ed25519 -nodes -keyout"
# mosquitto-tls(7): a CA without key usage, and a certificate with only a common name.
AS_THE_MANUAL_SAYS = [
    f"openssl req -new -x509 -extensions v3_ca {NEW_KEY} ca.key -out ca.crt -subj /CN=home",
    f"openssl req -new {NEW_KEY} server.key -out server.csr -subj /CN=localhost",
    "openssl x509 -req -in server.csr -CA ca.crt -CAkey ca.key -CAcreateserial -out server.crt",
]


class Mosquitto(ExitStack):
    """Open on `port`, and behind TLS and a password on `tls_port` of "localhost"."""

    def __init__(self, folder):
        super().__init__()
        self.port, self.tls_port = free_port(), free_port()
        self.certificate, self._settings = folder / "ca.crt", folder / "mosquitto.conf"
        users = folder / "users"
        for command in (
            *map(str.split, AS_THE_MANUAL_SAYS),
            ["mosquitto_passwd", "-c", "-b", users, USER, PASSWORD],
        ):
            subprocess.run(command, capture_output=True, check=True, cwd=folder)
        self._settings.write_text(
            f"per_listener_settings true\nuser {getpass.getuser()}\n"
            f"persistence true\npersistence_location {folder}/\n"
            f"listener {self.port} 127.0.0.1\nallow_anonymous true\n"
            f"listener {self.tls_port} 127.0.0.1\npassword_file {users}\n"
            f"certfile {folder}/server.crt\nkeyfile {folder}/server.key\n"
        )
        self.start()

        self.messages = []
        watcher = Client(CallbackAPIVersion.VERSION2, "watcher", clean_session=False)
        watcher.on_message = lambda _client, _data, message: self.messages.append(message)
        watcher.reconnect_delay_set(1, 1)
        watcher.connect("127.0.0.1", self.port)
        watcher.subscribe("#", qos=1)
        watcher.loop_start()
        self.callback(watcher.disconnect)
        self.publish = partial(watcher.publish, qos=1)
        self.publish("ready", "")
        self.payloads("ready", 1)

    def start(self):
        program = shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin")
        self._process = self.enter_context(Running([program, "-c", self._settings]))
        self._process.expect(" running")

    def stop(self):
        self._process.terminate()
        self._process.finish()

    def payloads(self, topic, count):
        def received():
            return [message.payload.decode() for message in self.messages if message.topic == topic]

        wait_until(lambda: len(received()) >= count, lambda: f"{topic}: {received()}")
        return received()
