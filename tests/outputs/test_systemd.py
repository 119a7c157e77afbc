import json
import os
import re
import select
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from rigs.microphones import UsbMicrophone
from rigs.running import PATIENCE_S, free_port, start_kws
from rigs.speech import printed
from support import assert_refused, run_kws

DEPLOY = Path(__file__).parents[2] / "deploy"


def test_systemd_hears_from_us_only_while_audio_flows():
    with UsbMicrophone() as usb, socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(str(usb.folder / "notify"))
        systemd.settimeout(PATIENCE_S)
        env = usb.env | {"NOTIFY_SOCKET": systemd.getsockname(), "WATCHDOG_USEC": "400000"}
        with start_kws("listen", env=env) as kws:
            assert [systemd.recv(99) for _ in range(3)] == [b"READY=1", *[b"WATCHDOG=1"] * 2]
            usb.unplug()
            kws.expect("stopped sending audio")
            while select.select([systemd], [], [], 0)[0]:
                systemd.recv(99)  # sent before the unplugging
            assert not select.select([systemd], [], [], 1.5)[0]


def test_a_stale_socket_is_harmless_and_commands_do_not_inherit_it(tmp_path):
    env = os.environ | {"NOTIFY_SOCKET": str(tmp_path / "gone")}
    done = run_kws("listen", "--demo", "--json", "--run", "yes=echo [$NOTIFY_SOCKET]", env=env)
    assert "yes" in printed(done)
    assert done.stderr == "[]\n"


def test_the_unit_lets_commands_use_sudo_sysfs_and_home():
    command = [
        "systemd-analyze",
        "security",
        "--offline=true",
        "--json=short",
        DEPLOY / "kws.service",
    ]
    checks = json.loads(subprocess.check_output(command))
    in_force = {check["json_field"] for check in checks if check["set"]}
    assert "UserOrDynamicUser" in in_force  # not root
    blocking = ("NoNewPrivileges", "Protect", "Restrict", "CapabilityBoundingSet", "SystemCall")
    assert not [name for name in in_force if name.startswith(blocking)]


@pytest.mark.parametrize("name", ["kws", "kws-serve", "wyoming-satellite"])
def test_a_unit_passes_verification(name, tmp_path):
    unit = tmp_path / f"{name}.service"
    text = (DEPLOY / unit.name).read_text()
    unit.write_text(re.sub(r"(?<=ExecStart=)\S+", sys.executable, text))
    done = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, check=False)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


def test_the_server_is_ready_only_once_it_can_be_reached_with_the_sample_settings(tmp_path):
    port = free_port()
    serve = ("serve", "--config", DEPLOY / "kws-serve.toml", "--port", port)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(str(tmp_path / "notify"))
        systemd.settimeout(PATIENCE_S)
        env = os.environ | {"NOTIFY_SOCKET": systemd.getsockname(), "WATCHDOG_USEC": "400000"}
        with socket.create_server(("127.0.0.1", port)):
            assert_refused(run_kws(*serve, env=env), "cannot serve")
        assert not select.select([systemd], [], [], 0)[0]
        with start_kws(*serve, env=env):
            assert systemd.recv(99) == b"READY=1"
            socket.create_connection(("127.0.0.1", port)).close()
            assert systemd.recv(99) == b"WATCHDOG=1"


def test_the_sample_settings_work():
    assert "yes" in printed(run_kws("listen", "--demo", "--json", "--config", DEPLOY / "kws.toml"))
