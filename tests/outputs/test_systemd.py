import json
import os
import select
import shutil
import socket
import subprocess
import sys
from pathlib import Path

from rigs.microphones import UsbMicrophone
from rigs.running import PATIENCE_S, start_kws
from rigs.speech import printed
from support import run_kws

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


def test_the_unit_passes_verification(tmp_path):
    installed = shutil.which("kws", path=Path(sys.executable).parent)
    unit = tmp_path / "kws.service"
    unit.write_text((DEPLOY / unit.name).read_text().replace("/opt/kws/bin/kws", installed))
    done = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, check=False)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


def test_the_sample_settings_work():
    assert "yes" in printed(run_kws("listen", "--demo", "--json", "--config", DEPLOY / "kws.toml"))
