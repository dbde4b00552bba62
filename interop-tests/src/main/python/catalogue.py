"""The rows of docs/programs.md: what is run, and what must come of it."""

import itertools
import re
import subprocess
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from trials import Layout, Trial

SOURCES = Path(__file__).resolve().parents[2] / "test/c"
MIB = 1 << 20
RDMA_CM = 0
FABTESTS_PORT = 3000
CONNECTX = "VERBENA_MODEL=connectx"
OPEN_MPI_PLACES = "--bind-to none -H SERVER:2,CLIENT:2"


@dataclass(frozen=True)
class Software:
    title: str
    # What get-programs is asked for. The last has the commands; with none they are the machine's.
    needs: tuple[str, ...]
    package: str
    # Yields the rows, given the software's directory and one for the programs that it builds.
    rows: Callable[[Path, Path], Iterator["Row"]]


@dataclass(frozen=True)
class Row:
    command: str
    trials: list[Trial]
    layouts: tuple[Layout, ...] = (Layout.ONE_HOST, Layout.TWO_HOSTS)


def quoted(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def build(source: str, into: Path, *options: str) -> None:
    subprocess.run(["gcc", "-O1", "-o", into, SOURCES / f"{source}.c", *options], check=True)


def linking(prefix: Path, *libraries: str) -> list[str]:
    return [f"-I{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", *libraries]


def ucx(prefix: Path, work: Path) -> Iterator[Row]:
    build("ucx-checks", work / "ucx-checks", *linking(prefix, "-lucp", "-lucs"))

    def perftest(options: str, size: int) -> Trial:
        client = f"ucx_perftest SERVER {options} -s {size} -n 50 -w 2"
        final = ("^Final: +50 ",)
        return Trial("ucx_perftest", client, 13337, final, 50 * size)

    def checks(kind: str, mode: str) -> Trial:
        line = f"ucx-checks {kind} {mode}"
        least = {"atomics": 200 * 8, "fence": 20 * MIB}.get(kind, 2 * MIB)
        return Trial(line, f"{line} SERVER", 13338, ("all correct",), least)

    tests = dict.fromkeys(["tag_bw", "ucp_am_bw", "ucp_put_bw", "ucp_get"], 65536)
    tests |= dict.fromkeys(["tag_lat", "ucp_am_lat", "ucp_add", "ucp_fadd", "ucp_cswap"], 8)
    kinds = "tag", "am", "put", "get", "atomics", "fence"
    for mode in "poll", "sleep":
        able = [test for test in tests if mode == "poll" or re.match("tag_|ucp_am_", test)]
        yield Row(
            f"`ucx_perftest -E {mode} -t` with {quoted(able)}",
            [perftest(f"-E {mode} -t {test}", tests[test]) for test in able],
        )
        yield Row(
            f"`ucx-checks KIND {mode}` for {quoted(kinds)}",
            [checks(kind, mode) for kind in kinds],
        )
    rails = "UCX_MAX_RMA_RAILS=2 UCX_IB_ROCE_REACHABILITY_MODE=local_subnet"
    line = f"env {rails} ucx-checks fence poll"
    trial = Trial(line, f"{line} SERVER", 13338, ("all correct",), 20 * MIB)
    yield Row(f"`{line}`", [trial], (Layout.TWO_RAILS,))


def ucx_on_connectx(prefix: Path, work: Path) -> Iterator[Row]:
    build("ucx-checks", work / "ucx-checks", *linking(prefix, "-lucp", "-lucs"))
    least = dict.fromkeys(["tag", "am", "put", "get"], 2 * MIB) | {"atomics": 200 * 8}
    for setting, transport in ("", "rc_mlx5"), ("UCX_TLS=ud ", "ud_mlx5"):
        start = f"env {CONNECTX} UCX_LOG_LEVEL=info {setting}"
        chosen = f"\\({transport}/mlx5_0:1"
        line = f"{start}ucx_perftest"
        client = f"{line} SERVER -t tag_bw -s 65536 -n 50 -w 2"
        trials = [Trial(line, client, 13337, (chosen, "^Final: +50 "), 50 * 65536)]
        for kind, mode in itertools.product(least, ("poll", "sleep")):
            line = f"{start}ucx-checks {kind} {mode}"
            expected = chosen, "all correct"
            trials.append(Trial(line, f"{line} SERVER", 13338, expected, least[kind]))
        commands = f"`{setting}ucx_perftest -t tag_bw`, and `ucx-checks` for {quoted(least)}"
        yield Row(f"{commands}, polling and sleeping; UCX chooses `{transport}`", trials)


def mpi(launcher: str, work: Path, options: list[str]) -> Iterator[Row]:
    """Two ranks on each host. The least bytes are the largest blocks between the hosts."""
    correct = tuple(f"^rank {rank} of 4: all correct" for rank in range(4))
    for source, words, least in ("collectives", " 32768", 2 * MIB), ("one-sided", "", 4 * MIB):
        build(source, work / source, *options)
        line = f"{launcher} -n 4 {work / source}{words}"
        trial = Trial(line, None, None, correct, least)
        yield Row(f"`{line.replace(str(work), '.')}`", [trial])


def open_mpi(prefix: Path, work: Path) -> Iterator[Row]:
    yield from mpi(f"mpirun {OPEN_MPI_PLACES}", work, linking(prefix, "-lmpi"))


def open_mpi_on_connectx(prefix: Path, work: Path) -> Iterator[Row]:
    yield from mpi(f"env {CONNECTX} mpirun {OPEN_MPI_PLACES}", work, linking(prefix, "-lmpi"))


def debians_open_mpi(_: Path, work: Path) -> Iterator[Row]:
    options = subprocess.check_output("pkg-config --cflags --libs ompi-c".split(), text=True)
    yield from mpi(f"mpirun.openmpi {OPEN_MPI_PLACES}", work, options.split())


def mpich(prefix: Path, work: Path) -> Iterator[Row]:
    yield from mpi("mpiexec -hosts SERVER:2,CLIENT:2", work, linking(prefix, "-lmpi"))


def fabtests(prefix: Path, _: Path) -> Iterator[Row]:
    """The makers' quick set, less what their lists exclude for the provider.

    Their script is read and not run, since it ends by killing every process named fi_*.
    """
    script = (prefix / "bin/runfabtests.sh").read_text()

    def listed(kind: str, provider: str) -> list[str]:
        (array,) = re.findall(rf"^{kind}_tests=\((.*?)^\)", script, re.MULTILINE | re.DOTALL)
        name = provider.split(";")[-1]
        text = (prefix / f"share/fabtests/test_configs/{name}/{name}.exclude").read_text()
        ours = "fi_msg_sockets", " -U", "--threading"
        excluded = "|".join([*ours, *re.findall(r"^[^#\s].*", text, re.MULTILINE)])
        return [test for test in re.findall('"(.*)"', array) if not re.search(excluded, test)]

    def alone(test: str, provider: str) -> Trial:
        line = re.sub("(SERVER|GOOD)_ADDR", "SERVER", test)
        line += f" -p '{provider}'"
        # fi_cq_test uses up its descriptors, which takes long where there are many.
        line = f"prlimit --nofile=1024: {line}"
        return Trial(line, least_bytes=0, may_not_apply=True, strict_except="no-rdma")

    def pair(test: str, provider: str) -> Trial:
        line = f"{test} -p '{provider}'"
        # Endpoints without connections exchange their addresses over TCP, with -E.
        if re.search("^fi_(cm_data|msg|rdm_multi_client)|-e msg", test):
            ends = f"{line} -s SERVER", f"{line} -s CLIENT SERVER"
            port = FABTESTS_PORT if "fi_multi_ep" in test else RDMA_CM
            unfit = "no-rdma" if test == "fi_cm_data" else ""
            return Trial(*ends, port, may_not_apply=True, strict_except=unfit)
        return Trial(f"{line} -E", f"{line} -E SERVER", FABTESTS_PORT, may_not_apply=True)

    for provider in "verbs", "verbs;ofi_rxm":
        for kind, trial in ("unit", alone), ("functional", pair), ("short", pair):
            trials = [trial(test, provider) for test in listed(kind, provider)]
            yield Row(f"The {kind} tests, with `-p '{provider}'`", trials)


def symmetric(line: str, expected: str, least_bytes: int) -> Trial:
    return Trial(line, f"{line} SERVER", 18515, (expected,), least_bytes)


def pingpongs(*_: Path) -> Iterator[Row]:
    line = "ibv_xsrq_pingpong -g 1 -n 50"
    yield Row(f"`{line}`", [symmetric(line, "success", 100 * 4096)])


def perftest(*_: Path) -> Iterator[Row]:
    sizes = {"ib_write_bw": 65536, "ib_read_bw": 65536, "ib_send_bw": 65536, "ib_atomic_bw": 8}
    for options in "-n 50", "-n 50 -R", "-n 50 --odp", "-n 50 -c XRC":
        yield Row(
            f"{quoted(sizes)} with `{options}`",
            [
                Trial(
                    f"{name} -F {options}",
                    f"{name} -F {options} SERVER",
                    RDMA_CM if "-R" in options else 18515,
                    (rf"^ *{size} +50 +\d",),
                    50 * size,
                )
                for name, size in sizes.items()
            ],
        )


def valkey(_: Path, work: Path) -> Iterator[Row]:
    server = "valkey-server --port 0 --rdma-bind SERVER --rdma-port 6379 --protected-mode no"
    client = work / "valkey-client"
    client.write_text(
        """set -e
        head -c 3000000 /dev/urandom >value
        valkey-benchmark --rdma -h "$1" -c 4 -n 400 -d 4096 -t set,get,incr -q
        valkey-cli --rdma -h "$1" -x set value <value
        valkey-cli --rdma -h "$1" --raw get value | head -c -1 | cmp - value
        echo "counted $(valkey-cli --rdma -h "$1" --raw get counter:__rand_int__)"
        valkey-cli --rdma -h "$1" shutdown nosave
        """
    )
    trial = Trial(server, f"sh {client} SERVER", RDMA_CM, ("^counted 400$",), 8 * MIB)
    yield Row(f"`{server}`, with `valkey-benchmark --rdma` and `valkey-cli --rdma`", [trial])


def qemu(prefix: Path, work: Path) -> Iterator[Row]:
    options = "-m32 -ffreestanding -fno-pic -static -nostdlib"
    layout = "-Wl,-N,-Ttext=0x100000,--build-id=none,--no-warn-rwx-segments"
    build("guest", work / "guest", *options.split(), layout)
    line = (
        f"qemu-system-x86_64 -accel tcg -m 32 -nodefaults -display none -kernel {work}/guest"
        f" -L {prefix}/usr/share/qemu -L {prefix}/usr/share/seabios -monitor stdio"
        " -chardev file,id=out,path=/dev/stderr,append=on -device isa-debugcon,chardev=out"
    )
    for setting in "", "migrate_set_capability rdma-pin-all on\n":
        trial = Trial(
            f"{line},readback=1 -incoming rdma:SERVER:4444",
            line,
            RDMA_CM,
            (r"(?i)status:\s+completed", "all correct"),
            8 * MIB,
            ("running", f"{setting}migrate rdma:SERVER:4444\n", "info migrate\nquit\n"),
            strict_except="buffer",
        )
        pinning = ", and `rdma-pin-all`" if setting else ""
        yield Row(f"`-incoming rdma:SERVER:4444`, `migrate rdma:SERVER:4444`{pinning}", [trial])


def gloo(*_: Path) -> Iterator[Row]:
    line = "gloo-benchmark -t ibverbs --ib-device rxe0 --ib-index 1"
    sizes = "-s 2 --shared-path NEW_DIRECTORY --elements 65536 --iteration-count 10"
    names = "allreduce_ring_chunked", "allreduce_halving_doubling", "allgather_ring", "alltoall"

    def ranks(name: str) -> Trial:
        first, second = (f"{line} {sizes} -r {rank} {name}" for rank in (0, 1))
        return Trial(first, second, None, ("verify=true",), 2 * MIB)

    yield Row(f"`{line}` with {quoted(names)}", [ranks(name) for name in names])


SOFTWARE = {
    "ucx": Software("UCX", ("conda",), "ucx", ucx),
    "openmpi": Software("Open MPI", ("conda",), "openmpi", open_mpi),
    "debian-openmpi": Software("Open MPI", (), "openmpi-bin", debians_open_mpi),
    "mpich": Software("MPICH", ("mpich",), "mpich", mpich),
    "fabtests": Software("fabtests", ("conda", "fabtests"), "fabtests", fabtests),
    "rdma-core": Software("rdma-core", ("debian",), "ibverbs-utils", pingpongs),
    "perftest": Software("perftest", ("debian",), "perftest", perftest),
    "valkey": Software("Valkey", ("valkey",), "valkey", valkey),
    "qemu": Software("QEMU", ("debian",), "qemu-system-x86", qemu),
    "gloo": Software("Gloo", ("gloo",), "gloo", gloo),
    "connectx-ucx": Software("UCX on `mlx5_0`", ("conda",), "ucx", ucx_on_connectx),
    "connectx-mpi": Software("Open MPI on `mlx5_0`", ("conda",), "openmpi", open_mpi_on_connectx),
}
