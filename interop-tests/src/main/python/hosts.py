"""Hosts made of namespaces, and the processes on them."""

import contextlib
import json
import os
import re
import shlex
import signal
import subprocess
import time
import uuid
from collections.abc import Callable
from pathlib import Path

PATIENCE_SECONDS = 120

# UCX and MPI tell hosts apart by name and boot ID, and would otherwise share memory.
SET_UP = """
hostname "$1"; mount --bind "$2" /proc/sys/kernel/random/boot_id; mount -t tmpfs none /dev/shm
[ ! -e /proc/sys/net/ipv6 ] || echo 0 >/proc/sys/net/ipv6/conf/default/accept_dad
ip link set lo up; echo ready; exec cat
"""


class Failure(Exception):
    """A program did not do what it should."""


def wait_until(condition: Callable[[], bool], what: str) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise Failure(f"Waited {PATIENCE_SECONDS} s for {what}.")
        time.sleep(0.03)


class Process:
    """A running command, whose output goes to a file."""

    def __init__(self, line: str, words: list[str], directory: Path) -> None:
        self.line = line
        self.log = directory / f"{uuid.uuid4()}.log"
        # Appending keeps what a program writes by opening /dev/stderr anew.
        with self.log.open("a") as log:
            self.child = subprocess.Popen(
                words, cwd=directory, stdin=subprocess.PIPE, stdout=log, stderr=log, text=True
            )

    def output(self) -> str:
        return self.log.read_text(errors="replace")

    def status(self) -> int | None:
        return self.child.poll()

    def type(self, text: str) -> None:
        assert self.child.stdin
        self.child.stdin.write(text)
        self.child.stdin.flush()


class Host:
    """Has a name, a network and shared memory of its own, and shares the other files."""

    def __init__(self, name: str, address: str, verbena: Path, directory: Path) -> None:
        self.name, self.address, self.verbena, self.directory = name, address, verbena, directory
        boot_id = directory / f"{name}.boot-id"
        boot_id.write_text(f"{uuid.uuid4()}\n")
        self.holder = subprocess.Popen(
            ["unshare", "--net", "--uts", "--ipc", "--mount", "sh", "-ec", SET_UP, "sh"]
            + [name, str(boot_id)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        if not self.holder.stdout or not self.holder.stdout.readline():
            raise OSError(f"Cannot make the namespaces of host {name}.")
        self.enter = ["nsenter", f"--target={self.holder.pid}", "-n", "-u", "-i", "-m"]
        self.enter += [f"--wd={directory}"]

    def run(self, *words: str) -> str:
        return subprocess.check_output([*self.enter, *words], text=True)

    def start(self, line: str, variables: dict[str, str], options: list[str]) -> Process:
        """Starts a command under `verbena run`."""
        settings = [f"{name}={value}" for name, value in variables.items()]
        words = ["env", *settings, str(self.verbena), "run", *options, "--", *shlex.split(line)]
        return Process(f"{self.name}: {line}", self.enter + words, self.directory)

    def cable(self, other: "Host", link: str, subnet: int) -> None:
        """Joins two hosts at 10.47.SUBNET.1 and 10.47.SUBNET.2."""
        self.run(*f"ip link add {link} type veth peer {link} netns {other.holder.pid}".split())
        for number, host in enumerate((self, other), 1):
            host.run(*f"ip address add 10.47.{subnet}.{number}/24 dev {link}".split())
            host.run("ip", "link", "set", link, "up")
        for host in self, other:
            show = f"ip link show {link} 2>&1"
            wait_until(lambda: "state UP" in host.run("sh", "-c", show), link)

    def listens_on_tcp(self, port: int) -> bool:
        tables = Path(f"/proc/{self.holder.pid}/net").glob("tcp*")
        return any(re.search(f":{port:04X} \\S+ 0A ", table.read_text()) for table in tables)

    def listens_on_rdma(self) -> bool:
        status = json.loads(self.run(str(self.verbena), "status", "--json"))
        return any(program["listeners"] for program in status["programs"])

    def bytes_received(self) -> list[int]:
        """The counter of each device."""
        script = "cat /sys/class/infiniband/*/ports/1/hw_counters/bytes_received"
        counts = self.run(str(self.verbena), "run", "sh", "-c", script)
        return [int(count) for count in counts.split()]

    def close(self) -> None:
        """Kills every process on the host."""
        network = os.readlink(f"/proc/{self.holder.pid}/ns/net")
        for process in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if os.readlink(process / "ns/net") == network:
                    os.kill(int(process.name), signal.SIGKILL)
        self.holder.wait()
