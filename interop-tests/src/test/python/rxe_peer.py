"""The rxe end of the interoperability tests. It runs in the guest, on Debian's pyverbs.

Each TCP connection is one Peer, with verbs objects and programs of its own. A line is a name and
tab-separated key=value fields. Each command is a method of Peer, and is answered by "ok" or
"error". VerbenaPeer.java takes the same verbs commands.
"""

import base64
import ipaddress
import os
import socket
import socketserver
import subprocess
import sys
import tempfile
import time
import traceback
from pathlib import Path
from typing import IO

import rxe_flush
from pyverbs import enums as e
from pyverbs.addr import AH, GID, AHAttr, GlobalRoute
from pyverbs.cq import CQ, WC
from pyverbs.device import Context
from pyverbs.mr import MR, MW, MWBind, MWBindInfo
from pyverbs.pd import PD
from pyverbs.qp import QPAttr, QPCap, QPEx, QPInitAttrEx
from pyverbs.srq import SRQ, SrqAttr, SrqInitAttr
from pyverbs.wr import SGE, RecvWR, SendWR
from rxe_group import Member
from rxe_mads import Agent

Reply = dict[str, object]

DEVICE = "rxe0"
GID_INDEX = {4: 1, 6: 2}
DEPTH = 64
ROUTING_HEADER = 40
# rxe marks a completion with the kernel's own flag, which is not IBV_WC_WITH_INV.
WITH_INVALIDATE = 1 << 2
READS_AND_ATOMICS = 16
ALL_RIGHTS = (
    e.IBV_ACCESS_LOCAL_WRITE
    | e.IBV_ACCESS_REMOTE_WRITE
    | e.IBV_ACCESS_REMOTE_READ
    | e.IBV_ACCESS_REMOTE_ATOMIC
    | rxe_flush.ACCESS_GLOBAL
)
WINDOW_RIGHTS = e.IBV_ACCESS_REMOTE_WRITE | e.IBV_ACCESS_REMOTE_READ

# The names are those of Verbena's enums.
TYPES = {"RC": e.IBV_QPT_RC, "UC": e.IBV_QPT_UC, "UD": e.IBV_QPT_UD}
WINDOW_TYPES = {"TYPE_1": e.IBV_MW_TYPE_1, "TYPE_2": e.IBV_MW_TYPE_2}
REQUESTS = {
    "SEND_WITH_INVALIDATE": e.IBV_WR_SEND_WITH_INV,
    "LOCAL_INVALIDATE": e.IBV_WR_LOCAL_INV,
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
    e.IBV_WC_BIND_MW: "BIND_WINDOW",
    e.IBV_WC_LOCAL_INV: "LOCAL_INVALIDATE",
    e.IBV_WC_ATOMIC_WRITE: "ATOMIC_WRITE",
    rxe_flush.COMPLETION: "FLUSH",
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


def path_to(f: Fields) -> AHAttr:
    address = ipaddress.ip_address(f["peer_address"])
    prefix = b"" if address.version == 6 else bytes(10) + b"\xff\xff"
    route = GlobalRoute(
        dgid=GID((prefix + address.packed).hex(":", 2)),
        sgid_index=GID_INDEX[address.version],
        hop_limit=f.number("hop_limit"),
        traffic_class=f.number("traffic_class"),
    )
    return AHAttr(port_num=1, is_global=1, gr=route)


def await_completion(completions: CQ, seconds: int) -> WC:
    deadline = time.monotonic() + seconds
    while not (polled := completions.poll()[1]):
        if time.monotonic() > deadline:
            raise TimeoutError("no completion")
        # The guest has one CPU, and rxe needs it.
        time.sleep(0.001)
    return polled[0]


def encoded(data: bytes) -> str:
    return base64.b64encode(data).decode()


class Peer:
    def __init__(self) -> None:
        self._context = Context(name=DEVICE)
        self._domain = PD(self._context)
        self._regions: list[MR] = []
        self._queue_pairs: dict[int, tuple[QPEx, CQ]] = {}
        self._last_completions: dict[int, WC] = {}
        self._shared_queues: list[SRQ] = []
        self._windows: list[MW] = []
        self._handles: list[AH] = []
        self._members: list[Member] = []
        self._agents: list[Agent] = []
        self._programs: dict[int, tuple[subprocess.Popen[bytes], IO[bytes]]] = {}

    def close(self) -> None:
        for process, output in self._programs.values():
            process.kill()
            process.wait()
            output.close()
        for user in (*self._members, *self._agents):
            user.close()
        self._context.close()

    def register(self, f: Fields) -> Reply:
        region = MR(self._domain, f.number("length"), ALL_RIGHTS | e.IBV_ACCESS_MW_BIND)
        self._regions.append(region)
        return {"region": len(self._regions) - 1, "address": region.buf, "rkey": region.rkey}

    def store(self, f: Fields) -> Reply:
        data = base64.b64decode(f["data"])
        self._region(f).write(data, len(data), f.number("offset"))
        return {}

    def fetch(self, f: Fields) -> Reply:
        data = self._region(f).read(f.number("length"), f.number("offset"))
        return {"data": encoded(data)}

    def create_srq(self, _: Fields) -> Reply:
        self._shared_queues.append(SRQ(self._domain, SrqInitAttr(SrqAttr(max_wr=DEPTH))))
        return {"srq": len(self._shared_queues) - 1}

    def create_qp(self, f: Fields) -> Reply:
        completions = CQ(self._context, 2 * DEPTH)
        extended = e.IBV_QP_EX_WITH_RDMA_WRITE | e.IBV_QP_EX_WITH_ATOMIC_WRITE
        shape = QPInitAttrEx(
            qp_type=TYPES[f["type"]],
            scq=completions,
            rcq=completions,
            srq=self._shared_queues[f.number("srq")] if "srq" in f else None,
            cap=QPCap(max_send_wr=DEPTH, max_recv_wr=DEPTH),
            pd=self._domain,
            comp_mask=e.IBV_QP_INIT_ATTR_PD | e.IBV_QP_INIT_ATTR_SEND_OPS_FLAGS,
            send_ops_flags=extended if f["type"] == "RC" else e.IBV_QP_EX_WITH_SEND,
        )
        qp = QPEx(self._context, shape)
        self._queue_pairs[qp.qp_num] = (qp, completions)
        return {"qpn": qp.qp_num}

    def open_datagrams(self, f: Fields) -> Reply:
        attributes = QPAttr()
        attributes.qkey = f.number("qkey")
        self._qp(f).to_rts(attributes)
        return {}

    def connect_qp(self, f: Fields) -> Reply:
        attributes = QPAttr()
        attributes.qp_access_flags = ALL_RIGHTS | rxe_flush.ACCESS_PERSISTENT
        attributes.ah_attr = path_to(f)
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
        queue = self._shared_queues[f.number("srq")] if "srq" in f else self._qp(f)
        queue.post_recv(RecvWR(wr_id=f.number("id"), num_sge=1, sg=[self._entry(f)]))
        return {}

    def post_send(self, f: Fields) -> Reply:
        kind, request = f["kind"], self._request(f)
        rkey, address = f.unsigned("rkey", 32), f.unsigned("remote_address", 64)
        operand = f.unsigned("swap_or_add", 64)
        if kind == "COMPARE_AND_SWAP":
            request.set_wr_atomic(rkey, address, f.unsigned("compare", 64), operand)
        elif kind == "FETCH_AND_ADD":
            request.set_wr_atomic(rkey, address, operand, 0)
        elif kind in ("SEND_WITH_INVALIDATE", "LOCAL_INVALIDATE"):
            request.imm_data = rkey  # They share a union.
        else:
            request.set_wr_rdma(rkey, address)
        self._qp(f).post_send(request)
        return {}

    def post_datagram(self, f: Fields) -> Reply:
        return self._send_to(f, AH(self._domain, attr=path_to(f)), f.number("peer_qpn"))

    def post_reply(self, f: Fields) -> Reply:
        received = self._last_completions[f.number("qpn")]
        header = self._region(f).buf + f.number("offset") - ROUTING_HEADER
        handle = AH(self._domain, wc=received, grh=header, port_num=1)
        return self._send_to(f, handle, received.src_qp)

    def post_atomic_write(self, f: Fields) -> Reply:
        word = f.unsigned("value", 64).to_bytes(8, sys.byteorder)
        qp = self._start_request(f)
        qp.wr_atomic_write(f.unsigned("rkey", 32), f.unsigned("remote_address", 64), word)
        qp.wr_complete()
        return {}

    def post_flush(self, f: Fields) -> Reply:
        rkey, address = f.unsigned("rkey", 32), f.unsigned("remote_address", 64)
        qp = self._start_request(f)
        rxe_flush.build(qp, rkey, address, f.number("length"), f["placement"], f["whole"] == "true")
        qp.wr_complete()
        return {}

    def allocate_window(self, f: Fields) -> Reply:
        self._windows.append(MW(self._domain, WINDOW_TYPES[f["type"]]))
        return {"window": len(self._windows) - 1}

    def post_bind(self, f: Fields) -> Reply:
        window, region = self._windows[f.number("window")], self._region(f)
        part = MWBindInfo(
            region, region.buf + f.number("offset"), f.number("length"), WINDOW_RIGHTS
        )
        if window.type == e.IBV_MW_TYPE_1:
            self._qp(f).bind_mw(window, MWBind(part, e.IBV_SEND_SIGNALED, f.number("id")))
            return {"rkey": window.rkey}
        request = SendWR(wr_id=f.number("id"), opcode=e.IBV_WR_BIND_MW)
        request.set_bind_wr(window, part)
        self._qp(f).post_send(request)
        return {"rkey": request.rkey}

    def next_completion(self, f: Fields) -> Reply:
        _, completions = self._queue_pairs[f.number("qpn")]
        done = await_completion(completions, f.number("seconds"))
        self._last_completions[f.number("qpn")] = done
        reply: Reply = {"id": done.wr_id, "status": STATUSES[done.status]}
        if done.status == e.IBV_WC_SUCCESS:
            reply |= {"kind": COMPLETIONS[done.opcode], "length": done.byte_len}
            if done.wc_flags & e.IBV_WC_WITH_IMM:
                reply["immediate"] = socket.ntohl(done.imm_data)
            if done.wc_flags & WITH_INVALIDATE:
                reply["invalidated"] = done.imm_data
            reply |= {"qpn": done.qp_num, "source_qpn": done.src_qp}
        return reply

    def join_group(self, f: Fields) -> Reply:
        self._members.append(Member(f["own_address"], f["group"], f.number("length")))
        return {"member": len(self._members) - 1}

    def group_datagram(self, f: Fields) -> Reply:
        member = self._members[f.number("member")]
        done = await_completion(member.completions, f.number("seconds"))
        if done.status != e.IBV_WC_SUCCESS:
            raise ConnectionError(STATUSES[done.status])
        return {"data": encoded(member.region.read(done.byte_len, 0))}

    def register_agent(self, f: Fields) -> Reply:
        self._agents.append(Agent(DEVICE, f.number("class"), f.number("oui"), f.number("method")))
        return {"agent": len(self._agents) - 1}

    def send_mad(self, f: Fields) -> Reply:
        gid, mad = ipaddress.IPv6Address(f["peer_address"]).packed, base64.b64decode(f["data"])
        self._agents[f.number("agent")].send(gid, GID_INDEX[6], mad, f.number("response_ms"))
        return {}

    def receive_mad(self, f: Fields) -> Reply:
        return {"data": encoded(self._agents[f.number("agent")].receive(f.number("seconds")))}

    def counter(self, f: Fields) -> Reply:
        counters = Path("/sys/class/infiniband", DEVICE, "ports/1/hw_counters")
        return {"value": int((counters / f["name"]).read_text())}

    def start_program(self, f: Fields) -> Reply:
        output = tempfile.TemporaryFile()
        process = subprocess.Popen(f["command"].split(), stdout=output, stderr=subprocess.STDOUT)
        self._programs[process.pid] = (process, output)
        return {"pid": process.pid}

    def await_program(self, f: Fields) -> Reply:
        process, _ = self._programs[f.number("pid")]
        try:
            process.wait(f.number("seconds"))
        except subprocess.TimeoutExpired:
            process.kill()
        return {"status": process.wait()} | self.program_output(f)

    def program_output(self, f: Fields) -> Reply:
        # The program shares the file's position, so that must not move.
        output = self._programs[f.number("pid")][1].fileno()
        return {"output": encoded(os.pread(output, os.fstat(output).st_size, 0))}

    def _request(self, f: Fields) -> SendWR:
        entries = [] if f["kind"] == "LOCAL_INVALIDATE" else [self._entry(f)]
        request = SendWR(
            wr_id=f.number("id"), opcode=REQUESTS[f["kind"]], num_sge=len(entries), sg=entries
        )
        request.imm_data = socket.htonl(f.unsigned("immediate", 32))
        return request

    def _send_to(self, f: Fields, handle: AH, qpn: int) -> Reply:
        self._handles.append(handle)
        request = self._request(f)
        request.set_wr_ud(handle, qpn, f.unsigned("qkey", 32))
        self._qp(f).post_send(request)
        return {}

    def _start_request(self, f: Fields) -> QPEx:
        qp = self._qp(f)
        qp.wr_start()
        qp.wr_id = f.number("id")
        qp.wr_flags = e.IBV_SEND_SIGNALED
        return qp

    def _region(self, f: Fields) -> MR:
        return self._regions[f.number("region")]

    def _qp(self, f: Fields) -> QPEx:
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
