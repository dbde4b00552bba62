"""rnr_timer.py ADDRESS: prints the min_rnr_timer that each end of a connection is given."""

import sys

from pyverbs.cm_enums import RAI_PASSIVE, RDMA_PS_TCP
from pyverbs.cmid import CMID, AddrInfo, CMEvent, CMEventChannel, ConnParam
from pyverbs.enums import IBV_QPS_RTR

ADDRESS = sys.argv[1]
PORT = "7473"

listener = CMID(creator=CMEventChannel())
listener.bind_addr(
    AddrInfo(src=ADDRESS, src_service=PORT, port_space=RDMA_PS_TCP, flags=RAI_PASSIVE)
)
listener.listen()
ends = []
for retries in (5, 7):
    client = CMID(creator=CMEventChannel())
    client.resolve_addr(AddrInfo(dst=ADDRESS, dst_service=PORT, port_space=RDMA_PS_TCP))
    CMEvent(client.event_channel).ack_cm_event()
    client.resolve_route()
    CMEvent(client.event_channel).ack_cm_event()
    client.connect(ConnParam(rnr_retry=retries, qp_num=100 + retries))
    request = CMEvent(listener.event_channel)
    server = CMID(creator=request, listen_id=listener)
    request.ack_cm_event()
    server.accept(ConnParam(rnr_retry=retries, qp_num=200 + retries))
    CMEvent(client.event_channel).ack_cm_event()
    ends += [client, server]
    timers = [end.init_qp_attr(IBV_QPS_RTR)[0].min_rnr_timer for end in (client, server)]
    print(retries, "retries: timers", *timers)
