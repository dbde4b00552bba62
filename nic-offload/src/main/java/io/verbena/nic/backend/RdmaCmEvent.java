package io.verbena.nic.backend;

import static io.verbena.nic.abi.IbvConstants.RDMA_CM_EVENT_ESTABLISHED;
import static io.verbena.nic.abi.IbvConstants.RDMA_CM_EVENT_REJECTED;
import static io.verbena.nic.abi.RdmaLibrary.RDMACM;

import io.verbena.linux.Libc;
import io.verbena.linux.NativeMemory;
import io.verbena.nic.abi.RdmaCmStructs.ConnParam;
import io.verbena.nic.abi.RdmaCmStructs.Event;
import io.verbena.packet.mad.RejectReason;
import io.verbena.verbs.RejectedException;
import java.net.ConnectException;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * A copy of an event of librdmacm.
 *
 * @param responderResources as this end's, like {@code initiatorDepth}
 * @param found what a look-up found
 */
@SuppressWarnings("ArrayRecordComponent") // It is handed out only as a copy.
record RdmaCmEvent(
    int type,
    int status,
    byte[] data,
    int responderResources,
    int initiatorDepth,
    CardServiceListener.@Nullable Found found) {

  /** The parameters of both kinds of identifier start with the private data. */
  static RdmaCmEvent read(CardDevice device, long event, boolean datagram) {
    long parameters = Event.CONN.in(event);
    int type = Event.TYPE.getInt(event);
    byte[] data =
        NativeMemory.bytesAt(
            ConnParam.PRIVATE_DATA.get(parameters), ConnParam.PRIVATE_DATA_LEN.getInt(parameters));
    return new RdmaCmEvent(
        type,
        Event.STATUS.getInt(event),
        data,
        ConnParam.RESPONDER_RESOURCES.getInt(parameters),
        ConnParam.INITIATOR_DEPTH.getInt(parameters),
        datagram && type == RDMA_CM_EVENT_ESTABLISHED
            ? new CardServiceListener.Found(
                device.paths.read(Event.UD_AH_ATTR.in(event)),
                Event.UD_QP_NUM.getInt(event),
                Event.UD_QKEY.getInt(event),
                data)
            : null);
  }

  /** The private data, padded to what its message holds. */
  byte[] privateData(int length) {
    return Arrays.copyOf(data, length);
  }

  /** What the event means for one who was connecting to {@code peer}. */
  ConnectException toException(String peer, boolean datagram) {
    if (datagram && status > 0) {
      return new RejectedException(
          "%s refused the look-up: %s (SIDR status %d)."
              .formatted(peer, status == 1 ? "nothing listens on that port" : "it said no", status),
          status,
          privateData(CardServiceListener.REPLY_BYTES));
    }
    if (type == RDMA_CM_EVENT_REJECTED) {
      return new RejectedException(
          peer + " refused the connection: " + RejectReason.explain(status) + ".",
          status,
          privateData(RdmaCmId.REJECT_BYTES));
    }
    return new ConnectException(
        "Cannot reach %s: %s%s."
            .formatted(
                peer,
                NativeMemory.stringAt(RDMACM.call("rdma_event_str", type).value()),
                status < 0 ? ", " + Libc.describe(-status) : ""));
  }
}
