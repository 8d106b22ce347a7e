"""Several machines on one: network namespaces, joined by a bridge and to nothing else. Making them needs root."""

import ctypes
import json
import os
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path

CLONE_NEWNET = 0x40000000


def ip(*words):
    return subprocess.run(["ip", *words], check=True, stdout=subprocess.PIPE, text=True).stdout


class Machine:
    def __init__(self, name, address):
        self.name, self.address = name, address

    def ip(self, command):
        return ip("-n", self.name, *command.split())

    def traffic(self):
        """The bytes that it has received and sent, headers included, as the kernel counts them."""
        (link,) = json.loads(self.ip("-json -stats link show eth0"))
        return link["stats64"]["rx"]["bytes"], link["stats64"]["tx"]["bytes"]

    @contextmanager
    def entered(self):
        """Puts this thread on the machine, with the sockets and the processes that it starts meanwhile."""
        with Path("/proc/thread-self/ns/net").open() as home, Path("/run/netns", self.name).open() as there:
            _join(there)
            try:
                yield
            finally:
                _join(home)


def _join(namespace):
    assert ctypes.CDLL(None).setns(namespace.fileno(), CLONE_NEWNET) == 0


@contextmanager
def machines(count):
    """The first holds the bridge."""
    assert os.geteuid() == 0, "Network namespaces need root."
    made = [Machine(f"tallyflow-{os.getpid()}-{number}", f"10.0.0.{number + 1}") for number in range(count)]
    with ExitStack() as cleanup:
        for number, machine in enumerate(made):
            ip("netns", "add", machine.name)
            cleanup.callback(ip, "netns", "delete", machine.name)
            if number:
                made[0].ip(f"link add port{number} type veth peer name eth0 netns {machine.name}")
                made[0].ip(f"link set port{number} master eth0 up")
            else:
                machine.ip("link add eth0 address 02:00:00:00:00:01 type bridge")
            for command in (f"address add {machine.address}/24 dev eth0", "link set eth0 up", "link set lo up"):
                machine.ip(command)
        yield made
