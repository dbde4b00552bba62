"""Posts FLUSH with an rdma-core that is too old to know it.

The send queue is a ring that the program shares with the kernel, laid out in rdma_user_rxe.h. The
library builds a WRITE of the same range there, and it becomes a FLUSH before the doorbell rings.
"""

import ctypes
import os
import struct
from pathlib import Path

from pyverbs.qp import QPEx
from pyverbs.wr import SGE

ACCESS_GLOBAL = 1 << 8
ACCESS_PERSISTENT = 1 << 9
COMPLETION = 8

_OPCODE = 14
_PLACEMENTS = {"GLOBAL_VISIBILITY": 1, "PERSISTENCE": 2}
# In struct rxe_send_wr, from the opcode to the union that starts with the remote address.
_OPCODE_TO_OPERANDS = 12


def build(qp: QPEx, rkey: int, address: int, length: int, placement: str, whole: bool) -> None:
    """Adds a FLUSH, between wr_start and wr_complete."""
    mark = int.from_bytes(os.urandom(4))
    qp.wr_rdma_write(mark, address)
    qp.wr_set_sge(SGE(0, length, 0))
    at = _find_in_rings(struct.pack("=QI", address, mark))
    operands = struct.pack("=QIIBB", address, length, rkey, _PLACEMENTS[placement], whole)
    ctypes.memmove(at, operands, len(operands))
    ctypes.c_uint32.from_address(at - _OPCODE_TO_OPERANDS).value = _OPCODE


def _find_in_rings(wanted: bytes) -> int:
    for line in Path("/proc/self/maps").read_text().splitlines():
        if "/dev/infiniband/uverbs" in line:
            start, end = (int(bound, 16) for bound in line.split()[0].split("-"))
            if (offset := ctypes.string_at(start, end - start).find(wanted)) >= 0:
                return start + offset
    raise LookupError("the request is in none of the rings")
