"""A network namespace like a Pi's that runs Docker. Nothing sent in it leaves it."""

import subprocess

from rigs.running import Running

LAN, DOCKER = "192.168.7.20", "172.17.0.1"
_SETUP = f"""
ip link set lo up
ip link add name docker0 type veth peer name container
ip link add name lan0 type veth peer name router
ip address add {DOCKER}/16 dev docker0
ip address add {LAN}/24 dev lan0
for name in docker0 container lan0 router; do ip link set $name up; done
ip route add default via 192.168.7.1
echo ready >&2
exec cat
"""


class HomeNetwork(Running):
    def __init__(self):
        command = ["unshare", "--net", "--map-root-user", "sh", "-ec", _SETUP]
        super().__init__(command, stdin=subprocess.PIPE)
        self.expect("ready")

    def start(self, *command):
        enter = ["nsenter", "--target", self.pid, "--net", "--user", "--preserve-credentials"]
        return Running([*enter, *command])

    def run(self, *command):
        """The lines that it prints."""
        with self.start(*command) as program:
            assert program.finish() == 0, program.err
        return [line.strip() for line in program.out]
