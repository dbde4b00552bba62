"""listen_again.py ADDRESS: connects to a port just after its listener has gone."""

import sys

from pyverbs.cm_enums import RAI_PASSIVE, RDMA_PS_TCP
from pyverbs.cmid import CMID, AddrInfo, CMEvent, CMEventChannel, ConnParam

ADDRESS = sys.argv[1]
PORT = "7472"


def next_event(identifier: CMID) -> str:
    event = CMEvent(identifier.event_channel)
    name = event.event_str()
    event.ack_cm_event()
    return name


def listen() -> CMID:
    listener = CMID(creator=CMEventChannel())
    listener.bind_addr(
        AddrInfo(src=ADDRESS, src_service=PORT, port_space=RDMA_PS_TCP, flags=RAI_PASSIVE)
    )
    listener.listen()
    return listener


def connect_after_closing(listener: CMID, qp_num: int) -> CMID:
    client = CMID(creator=CMEventChannel())
    client.resolve_addr(AddrInfo(dst=ADDRESS, dst_service=PORT, port_space=RDMA_PS_TCP))
    next_event(client)
    client.resolve_route()
    next_event(client)
    listener.close()
    client.connect(ConnParam(qp_num=qp_num))
    return client


first = connect_after_closing(listen(), 2)
successor = listen()
print("with a new listener:", next_event(successor))
print("with none:", next_event(connect_after_closing(successor, 3)))
