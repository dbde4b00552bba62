"""A member of a multicast group. It joins by librdmacm, since rxe alone does not tell IP."""

from pyverbs import cm_enums, enums
from pyverbs.cmid import CMID, AddrInfo, CMEvent, CMEventChannel
from pyverbs.cq import CQ
from pyverbs.qp import QPCap, QPInitAttr


class Member:
    """Has one receive posted, of all of its region."""

    def __init__(self, own_address: str, group: str, length: int) -> None:
        self._channel = CMEventChannel()
        self._id = CMID(creator=self._channel, port_space=cm_enums.RDMA_PS_UDP)
        self._id.bind_addr(AddrInfo(src=own_address, flags=cm_enums.RAI_PASSIVE))
        self._id.resolve_addr(AddrInfo(src=own_address, dst=group))
        self._expect(cm_enums.RDMA_CM_EVENT_ADDR_RESOLVED)
        self.completions = CQ(self._id.context, 2)
        self._id.create_qp(
            QPInitAttr(
                qp_type=enums.IBV_QPT_UD, scq=self.completions, rcq=self.completions, cap=QPCap()
            )
        )
        self.region = self._id.reg_msgs(length)
        self._id.post_recv(self.region)
        self._id.join_multicast(addr=AddrInfo(src=group))
        self._expect(cm_enums.RDMA_CM_EVENT_MULTICAST_JOIN)
        self._group = group

    def close(self) -> None:
        self._id.leave_multicast(AddrInfo(src=self._group))
        self._id.close()
        self._channel.close()

    def _expect(self, wanted: int) -> None:
        event = CMEvent(self._channel)
        kind, name = event.event_type, event.event_str()
        event.ack_cm_event()
        if kind != wanted:
            raise ConnectionError(name)
