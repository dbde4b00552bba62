"""Runs one command, or a server and its client, and judges the outcome."""

import enum
import errno
import os
import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from hosts import Failure, Host, Process, wait_until

SERVER, CLIENT = "10.47.1.1", "10.47.1.2"
NOT_APPLICABLE = {errno.ENODATA, errno.ENOSYS}

# Like ssh, this gives the command the other host and none of the caller's environment.
KEPT_BY_SSH = "HOME", "JAVA_HOME"
SSH = """#!/bin/sh
while [ "${{1#-}}" != "$1" ]; do shift; done
shift
exec env -i {variables} PATH="$PATH" {enter} sh -c "$*"
"""


class Layout(enum.Enum):
    ONE_HOST = "One host"
    TWO_HOSTS = "Two hosts"
    TWO_RAILS = "Two rails"


@dataclass(frozen=True)
class Trial:
    """In the lines, SERVER and CLIENT stand for addresses, and NEW_DIRECTORY for an empty one."""

    server: str
    client: str | None = None
    # The client starts once the server listens here; 0 is any port of rdma_cm.
    tcp_port: int | None = None
    # Each pattern must be in what the processes print.
    expected: tuple[str, ...] = ()
    least_bytes: int = 1
    # Once the client has printed the first text, it is given the second; and the third when the
    # server has ended.
    dialogue: tuple[str, str, str] | None = None
    # Whether fabtests' statuses for a feature that the provider lacks are no failure.
    may_not_apply: bool = False
    # The check of --strict that does not fit this trial.
    strict_except: str = ""


class Testbed:
    """The hosts of one layout. The daemons stay from one trial to the next."""

    def __init__(self, layout: Layout, verbena: Path, directory: Path, strict: bool) -> None:
        self.layout, self.directory, self.strict = layout, directory, strict
        a, b = Host("a", SERVER, verbena, directory), Host("b", CLIENT, verbena, directory)
        self.made = a, b
        self.server, self.client = a, a if layout == Layout.ONE_HOST else b
        self.processes: list[Process] = []
        self.counters: list[int] = []  # As the last trial left them, if it read them.
        a.cable(b, "eth0", 1)
        if layout == Layout.TWO_RAILS:
            # What goes by the slow rail arrives long after what was sent later by the other.
            a.cable(b, "eth1", 2)
            b.run(*"tc qdisc add dev eth1 root tbf rate 200mbit burst 64k latency 100ms".split())
        kept = [f"{name}={value}" for name, value in os.environ.items() if name in KEPT_BY_SSH]
        ssh = directory / "ssh"
        ssh.write_text(SSH.format(variables=shlex.join(kept), enter=shlex.join(b.enter)))
        ssh.chmod(0o755)

    def close(self) -> None:
        for host in self.made:
            host.close()

    def transcript(self) -> str:
        """What the last trial's processes printed."""
        return "".join(f"$ {process.line}\n{process.output()}" for process in self.processes)

    def run(self, trial: Trial, path: list[Path]) -> int | None:
        """Returns the bytes that the devices received, or None if the trial does not apply."""
        before, self.counters = self.counters or self.bytes_received(), []
        self.start(trial, path)
        wait_until(lambda: self.is_decided(trial), "the programs to end")
        statuses = {process.status() for process in self.processes}
        if trial.may_not_apply and statuses <= NOT_APPLICABLE:
            return None
        if statuses != {0}:
            raise Failure(f"The exit statuses are {[each.status() for each in self.processes]}.")
        for pattern in trial.expected:
            if not re.search(pattern, self.transcript(), re.MULTILINE):
                raise Failure(f"The output lacks '{pattern}'.")
        self.counters = self.bytes_received()
        carried = [new - old for old, new in zip(before, self.counters)]
        if sum(carried) < trial.least_bytes:
            raise Failure(f"RDMA carried {sum(carried)} bytes, and not {trial.least_bytes}.")
        if self.layout == Layout.TWO_RAILS and min(carried[:2]) < trial.least_bytes / 10:
            raise Failure(f"The server's rails carried {carried[:2]} bytes, so one was idle.")
        return sum(carried)

    def bytes_received(self) -> list[int]:
        hosts = dict.fromkeys((self.server, self.client))
        return [count for host in hosts for count in host.bytes_received()]

    def is_decided(self, trial: Trial) -> bool:
        """Whether all have ended, or one has failed and so leaves its peer waiting."""
        statuses = {process.status() for process in self.processes}
        harmless = {None, 0} | (NOT_APPLICABLE if trial.may_not_apply else set())
        return None not in statuses or not statuses <= harmless

    def start(self, trial: Trial, path: list[Path]) -> None:
        variables = {"PATH": os.pathsep.join([*map(str, [self.directory, *path]), os.defpath])}
        options = [f"--strict-except={trial.strict_except}"] if self.strict else []
        new_directory = self.directory / os.urandom(8).hex()
        new_directory.mkdir()

        def start_on(host: Host, line: str) -> Process:
            line = line.replace("SERVER", SERVER).replace("CLIENT", self.client.address)
            line = line.replace("NEW_DIRECTORY", new_directory.name)
            self.processes.append(host.start(line, variables, options))
            return self.processes[-1]

        self.processes = []
        server = start_on(self.server, trial.server)
        if not trial.client:
            return
        wait_until(lambda: server.status() is not None or self.listens(trial), "the server")
        if server.status() is not None:
            return
        client = start_on(self.client, trial.client)
        if trial.dialogue:
            cue, answer, farewell = trial.dialogue
            wait_until(lambda: client.status() is not None or cue in client.output(), cue)
            if client.status() is None:
                client.type(answer.replace("SERVER", SERVER))
                wait_until(lambda: {server.status(), client.status()} != {None}, "the server's end")
            if client.status() is None:
                client.type(farewell)

    def listens(self, trial: Trial) -> bool:
        if trial.tcp_port == 0:
            return self.server.listens_on_rdma()
        return trial.tcp_port is None or self.server.listens_on_tcp(trial.tcp_port)
