"""The rxe end of the interoperability tests. It runs in the guest, on Debian's pyverbs.

Each TCP connection is one Peer, with verbs objects and programs of its own. A line is a name and
tab-separated key=value fields. Each command is a method of Peer, and is answered by "ok" or
"error". VerbenaPeer.java takes the same verbs commands.
"""

import base64
import ipaddress
import socket
import socketserver
import subprocess
import sys
import tempfile
import time
import traceback
from pathlib import Path
from typing import IO

from pyverbs import enums as e
from pyverbs.addr import GID, AHAttr, GlobalRoute
from pyverbs.cq import CQ
from pyverbs.device import Context
from pyverbs.mr import MR
from pyverbs.pd import PD
from pyverbs.qp import QP, QPAttr, QPCap, QPInitAttr
from pyverbs.wr import SGE, RecvWR, SendWR

Reply = dict[str, object]

DEVICE = "rxe0"
GID_INDEX = {4: 1, 6: 2}
DEPTH = 64
READS_AND_ATOMICS = 16
ALL_RIGHTS = (
    e.IBV_ACCESS_LOCAL_WRITE
    | e.IBV_ACCESS_REMOTE_WRITE
    | e.IBV_ACCESS_REMOTE_READ
    | e.IBV_ACCESS_REMOTE_ATOMIC
)

# The names are those of Verbena's enums.
REQUESTS = {
    "SEND": e.IBV_WR_SEND,
    "SEND_WITH_IMMEDIATE": e.IBV_WR_SEND_WITH_IMM,
    "WRITE": e.IBV_WR_RDMA_WRITE,
    "WRITE_WITH_IMMEDIATE": e.IBV_WR_RDMA_WRITE_WITH_IMM,
    "READ": e.IBV_WR_RDMA_READ,
    "COMPARE_AND_SWAP": e.IBV_WR_ATOMIC_CMP_AND_SWP,
    "FETCH_AND_ADD": e.IBV_WR_ATOMIC_FETCH_AND_ADD,
}
COMPLETIONS = {
    e.IBV_WC_SEND: "SEND",
    e.IBV_WC_RDMA_WRITE: "WRITE",
    e.IBV_WC_RDMA_READ: "READ",
    e.IBV_WC_COMP_SWAP: "COMPARE_AND_SWAP",
    e.IBV_WC_FETCH_ADD: "FETCH_AND_ADD",
    e.IBV_WC_RECV: "RECEIVE",
    e.IBV_WC_RECV_RDMA_WITH_IMM: "RECEIVE_WRITE_WITH_IMMEDIATE",
}
STATUSES = {
    e.IBV_WC_SUCCESS: "SUCCESS",
    e.IBV_WC_LOC_LEN_ERR: "LOCAL_LENGTH_ERROR",
    e.IBV_WC_LOC_QP_OP_ERR: "LOCAL_QP_OPERATION_ERROR",
    e.IBV_WC_LOC_PROT_ERR: "LOCAL_PROTECTION_ERROR",
    e.IBV_WC_WR_FLUSH_ERR: "FLUSHED",
    e.IBV_WC_BAD_RESP_ERR: "BAD_RESPONSE",
    e.IBV_WC_REM_INV_REQ_ERR: "REMOTE_INVALID_REQUEST",
    e.IBV_WC_REM_ACCESS_ERR: "REMOTE_ACCESS_ERROR",
    e.IBV_WC_REM_OP_ERR: "REMOTE_OPERATION_ERROR",
    e.IBV_WC_RETRY_EXC_ERR: "RETRY_EXCEEDED",
    e.IBV_WC_RNR_RETRY_EXC_ERR: "RNR_RETRY_EXCEEDED",
}
STATES = {
    e.IBV_QPS_RESET: "RESET",
    e.IBV_QPS_INIT: "INIT",
    e.IBV_QPS_RTR: "RTR",
    e.IBV_QPS_RTS: "RTS",
    e.IBV_QPS_ERR: "ERROR",
}
MTUS = {
    256: e.IBV_MTU_256,
    512: e.IBV_MTU_512,
    1024: e.IBV_MTU_1024,
    2048: e.IBV_MTU_2048,
    4096: e.IBV_MTU_4096,
}


class Fields(dict[str, str]):
    def number(self, key: str) -> int:
        return int(self[key])

    def unsigned(self, key: str, bits: int) -> int:
        """A field that Java may have written as a negative number."""
        return self.number(key) % (1 << bits)


def gid_of(address: ipaddress.IPv4Address | ipaddress.IPv6Address) -> GID:
    packed = address.packed if address.version == 6 else bytes(10) + b"\xff\xff" + address.packed
    return GID(packed.hex(":", 2))


class Peer:
    def __init__(self) -> None:
        self._context = Context(name=DEVICE)
        self._domain = PD(self._context)
        self._regions: list[MR] = []
        self._queue_pairs: dict[int, tuple[QP, CQ]] = {}
        self._programs: dict[int, tuple[subprocess.Popen[bytes], IO[bytes]]] = {}

    def close(self) -> None:
        for process, output in self._programs.values():
            process.kill()
            process.wait()
            output.close()
        self._context.close()

    def register(self, f: Fields) -> Reply:
        region = MR(self._domain, f.number("length"), ALL_RIGHTS)
        self._regions.append(region)
        return {"region": len(self._regions) - 1, "address": region.buf, "rkey": region.rkey}

    def store(self, f: Fields) -> Reply:
        data = base64.b64decode(f["data"])
        self._region(f).write(data, len(data), f.number("offset"))
        return {}

    def fetch(self, f: Fields) -> Reply:
        data = self._region(f).read(f.number("length"), f.number("offset"))
        return {"data": base64.b64encode(data).decode()}

    def create_qp(self, _: Fields) -> Reply:
        completions = CQ(self._context, 2 * DEPTH)
        shape = QPInitAttr(
            qp_type=e.IBV_QPT_RC,
            scq=completions,
            rcq=completions,
            cap=QPCap(max_send_wr=DEPTH, max_recv_wr=DEPTH),
        )
        qp = QP(self._domain, shape)
        self._queue_pairs[qp.qp_num] = (qp, completions)
        return {"qpn": qp.qp_num}

    def connect_qp(self, f: Fields) -> Reply:
        address = ipaddress.ip_address(f["peer_address"])
        route = GlobalRoute(
            dgid=gid_of(address),
            sgid_index=GID_INDEX[address.version],
            hop_limit=f.number("hop_limit"),
            traffic_class=f.number("traffic_class"),
        )
        attributes = QPAttr()
        attributes.qp_access_flags = ALL_RIGHTS
        attributes.ah_attr = AHAttr(port_num=1, is_global=1, gr=route)
        attributes.path_mtu = MTUS[f.number("mtu")]
        attributes.dest_qp_num = f.number("peer_qpn")
        attributes.rq_psn = f.number("receive_psn")
        attributes.sq_psn = f.number("send_psn")
        attributes.max_dest_rd_atomic = READS_AND_ATOMICS
        attributes.max_rd_atomic = READS_AND_ATOMICS
        attributes.min_rnr_timer = f.number("rnr_timer")
        attributes.timeout = f.number("ack_timeout")
        attributes.retry_cnt = 7
        attributes.rnr_retry = f.number("rnr_retry")
        self._qp(f).to_rts(attributes)
        return {}

    def state(self, f: Fields) -> Reply:
        attributes, _ = self._qp(f).query(e.IBV_QP_STATE)
        return {"state": STATES[attributes.qp_state]}

    def post_receive(self, f: Fields) -> Reply:
        self._qp(f).post_recv(RecvWR(wr_id=f.number("id"), num_sge=1, sg=[self._entry(f)]))
        return {}

    def post_send(self, f: Fields) -> Reply:
        kind, entry = f["kind"], self._entry(f)
        request = SendWR(wr_id=f.number("id"), opcode=REQUESTS[kind], num_sge=1, sg=[entry])
        request.imm_data = socket.htonl(f.unsigned("immediate", 32))
        rkey, address = f.unsigned("rkey", 32), f.unsigned("remote_address", 64)
        operand = f.unsigned("swap_or_add", 64)
        if kind == "COMPARE_AND_SWAP":
            request.set_wr_atomic(rkey, address, f.unsigned("compare", 64), operand)
        elif kind == "FETCH_AND_ADD":
            request.set_wr_atomic(rkey, address, operand, 0)
        else:
            request.set_wr_rdma(rkey, address)
        self._qp(f).post_send(request)
        return {}

    def next_completion(self, f: Fields) -> Reply:
        _, completions = self._queue_pairs[f.number("qpn")]
        deadline = time.monotonic() + f.number("seconds")
        while not (polled := completions.poll()[1]):
            if time.monotonic() > deadline:
                raise TimeoutError("no completion")
            # The guest has one CPU, and rxe needs it.
            time.sleep(0.001)
        done = polled[0]
        reply: Reply = {"id": done.wr_id, "status": STATUSES[done.status]}
        if done.status == e.IBV_WC_SUCCESS:
            reply |= {"kind": COMPLETIONS[done.opcode], "length": done.byte_len}
            if done.wc_flags & e.IBV_WC_WITH_IMM:
                reply["immediate"] = socket.ntohl(done.imm_data)
        return reply

    def counter(self, f: Fields) -> Reply:
        counters = Path("/sys/class/infiniband", DEVICE, "ports/1/hw_counters")
        return {"value": int((counters / f["name"]).read_text())}

    def start_program(self, f: Fields) -> Reply:
        output = tempfile.TemporaryFile()
        process = subprocess.Popen(f["command"].split(), stdout=output, stderr=subprocess.STDOUT)
        self._programs[process.pid] = (process, output)
        return {"pid": process.pid}

    def await_program(self, f: Fields) -> Reply:
        process, output = self._programs[f.number("pid")]
        try:
            process.wait(f.number("seconds"))
        except subprocess.TimeoutExpired:
            process.kill()
        status = process.wait()
        output.seek(0)
        return {"status": status, "output": base64.b64encode(output.read()).decode()}

    def _region(self, f: Fields) -> MR:
        return self._regions[f.number("region")]

    def _qp(self, f: Fields) -> QP:
        return self._queue_pairs[f.number("qpn")][0]

    def _entry(self, f: Fields) -> SGE:
        region = self._region(f)
        return SGE(region.buf + f.number("offset"), f.number("length"), region.lkey)


def answer(peer: Peer, line: str) -> str:
    name, *pairs = line.rstrip("\n").split("\t")
    try:
        reply = getattr(peer, name)(Fields(pair.split("=", 1) for pair in pairs))
    except Exception:  # The test that asked is the one to fail, and not the guest.
        return "error\tcause=" + " ".join(traceback.format_exc().split())
    return "\t".join(["ok", *(f"{key}={value}" for key, value in reply.items())])


class Conversation(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self) -> None:
        peer = Peer()
        try:
            for line in self.rfile:
                self.wfile.write(f"{answer(peer, line.decode())}\n".encode())
        finally:
            peer.close()


def main(address: str, port: str) -> None:
    with socketserver.ThreadingTCPServer((address, int(port)), Conversation) as server:
        print("ready", flush=True)
        server.serve_forever()


if __name__ == "__main__":
    main(*sys.argv[1:])
