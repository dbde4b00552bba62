package io.verbena.cm;

import io.verbena.link.Arrival;
import io.verbena.link.Route;
import io.verbena.packet.header.Bth;
import io.verbena.packet.mad.Cm;
import io.verbena.packet.mad.CmMessage;
import io.verbena.packet.mad.IpCm;
import io.verbena.packet.mad.Mad;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.DeviceOptions;
import io.verbena.verbs.Gid;
import io.verbena.verbs.Mtu;
import org.jspecify.annotations.Nullable;

/** Builds and reads the connection manager's MADs. */
final class Messages {
  /** The LID of a port that has none. */
  private static final int PERMISSIVE_LID = 0xFFFF;

  /** How soon we answer, 0.5 s. A Linux peer repeats its messages at this pace. */
  private static final int OUR_RESPONSE_TIMEOUT = 17;

  /** How long we wait for the peer at least, 4.3 s, though we repeat ourselves sooner. */
  private static final int THEIR_RESPONSE_TIMEOUT = 20;

  /** How long a program may take over a request, 69 s. */
  static final int SERVICE_TIMEOUT = 24;

  private static final int MAX_CM_RETRIES = 15;
  private static final int TARGET_ACK_DELAY = 10;
  private static final int RATE_10_GBIT = 3;

  private Messages() {}

  static Mad req(long tid, Offer offer, Terms terms, Route route, int udpPort, int from, int to) {
    Cm.PathFields path = Cm.Req.PRIMARY;
    return CmMessage.REQ
        .create(tid)
        .set(Cm.LOCAL_COMM_ID, offer.commId())
        .set(Cm.Req.SERVICE_ID, IpCm.serviceId(to))
        .set(Cm.Req.LOCAL_CA_GUID, offer.guid())
        .set(Cm.Req.LOCAL_QPN, offer.queuePairNumber())
        .set(Cm.Req.RESPONDER_RESOURCES, offer.responderResources())
        .set(Cm.Req.INITIATOR_DEPTH, offer.initiatorDepth())
        .set(Cm.Req.REMOTE_CM_TIMEOUT, THEIR_RESPONSE_TIMEOUT)
        .set(Cm.Req.FLOW_CONTROL, 1)
        .set(Cm.Req.STARTING_PSN, offer.startingPsn())
        .set(Cm.Req.LOCAL_CM_TIMEOUT, OUR_RESPONSE_TIMEOUT)
        .set(Cm.Req.RETRY_COUNT, terms.retryCount())
        .set(Cm.Req.PKEY, Bth.DEFAULT_PKEY)
        .set(Cm.Req.PATH_MTU, codeOf(terms.mtu()))
        .set(Cm.Req.RNR_RETRY_COUNT, offer.rnrRetry())
        .set(Cm.Req.MAX_CM_RETRIES, MAX_CM_RETRIES)
        .set(path.localLid(), udpPort == DeviceOptions.ROCE_V2_PORT ? PERMISSIVE_LID : udpPort)
        .set(path.remoteLid(), PERMISSIVE_LID)
        .set(path.localGid(), route.source().toBytes())
        .set(path.remoteGid(), route.destination().toBytes())
        .set(path.packetRate(), RATE_10_GBIT)
        .set(path.trafficClass(), route.trafficClass())
        .set(path.hopLimit(), route.hopLimit())
        .set(path.ackTimeout(), terms.ackTimeout())
        .set(IpCm.IP_VERSION, route.source().isIpv4() ? 4 : 6)
        .set(IpCm.SOURCE_PORT, from)
        .set(IpCm.SOURCE_ADDRESS, ipCmAddress(route.source()))
        .set(IpCm.DESTINATION_ADDRESS, ipCmAddress(route.destination()))
        .set(IpCm.PRIVATE_DATA, offer.privateData());
  }

  private static byte[] ipCmAddress(Gid gid) {
    return (gid.isIpv4() ? new Gid(0, gid.low() & 0xFFFF_FFFFL) : gid).toBytes();
  }

  static Offer offerOfReq(Mad req) {
    return new Offer(
        req.get(Cm.LOCAL_COMM_ID),
        req.getLong(Cm.Req.LOCAL_CA_GUID),
        req.get(Cm.Req.LOCAL_QPN),
        req.get(Cm.Req.STARTING_PSN),
        req.get(Cm.Req.RESPONDER_RESOURCES),
        req.get(Cm.Req.INITIATOR_DEPTH),
        req.get(Cm.Req.RNR_RETRY_COUNT),
        req.getBytes(IpCm.PRIVATE_DATA));
  }

  /**
   * The way back to the sender of a REQ. RoCE peers send from any port and listen on 4791. A
   * Verbena on another port says so in the LID, for which RoCE has no use.
   */
  static AddressVector returnPathOfReq(Mad req, Arrival from) {
    int lid = req.get(Cm.Req.PRIMARY.localLid());
    boolean own = lid == from.sourcePort() && lid != 0 && lid != PERMISSIVE_LID;
    return returnPath(from, own)
        .withTrafficClass(req.get(Cm.Req.PRIMARY.trafficClass()))
        .withHopLimit(req.get(Cm.Req.PRIMARY.hopLimit()));
  }

  /** The way back for a message of no known connection. RoCE's source ports are above 49151. */
  static AddressVector returnPathOfStray(Arrival from) {
    return returnPath(from, from.sourcePort() != 0 && from.sourcePort() < 0xC000);
  }

  private static AddressVector returnPath(Arrival from, boolean toSourcePort) {
    return AddressVector.to(from.source())
        .withSourceGidIndex(from.gidIndex())
        .withUdpPort(toSourcePort ? from.sourcePort() : DeviceOptions.ROCE_V2_PORT);
  }

  static Mad rep(long tid, Offer offer, int remoteId) {
    return between(CmMessage.REP, tid, offer.commId(), remoteId)
        .set(Cm.Rep.LOCAL_QPN, offer.queuePairNumber())
        .set(Cm.Rep.STARTING_PSN, offer.startingPsn())
        .set(Cm.Rep.RESPONDER_RESOURCES, offer.responderResources())
        .set(Cm.Rep.INITIATOR_DEPTH, offer.initiatorDepth())
        .set(Cm.Rep.TARGET_ACK_DELAY, TARGET_ACK_DELAY)
        .set(Cm.Rep.FLOW_CONTROL, 1)
        .set(Cm.Rep.RNR_RETRY_COUNT, offer.rnrRetry())
        .set(Cm.Rep.LOCAL_CA_GUID, offer.guid())
        .set(Cm.Rep.PRIVATE_DATA, offer.privateData());
  }

  static Offer offerOfRep(Mad rep) {
    return new Offer(
        rep.get(Cm.LOCAL_COMM_ID),
        rep.getLong(Cm.Rep.LOCAL_CA_GUID),
        rep.get(Cm.Rep.LOCAL_QPN),
        rep.get(Cm.Rep.STARTING_PSN),
        rep.get(Cm.Rep.RESPONDER_RESOURCES),
        rep.get(Cm.Rep.INITIATOR_DEPTH),
        rep.get(Cm.Rep.RNR_RETRY_COUNT),
        rep.getBytes(Cm.Rep.PRIVATE_DATA));
  }

  static Mad between(CmMessage message, long tid, int localId, int remoteId) {
    return message.create(tid).set(Cm.LOCAL_COMM_ID, localId).set(Cm.REMOTE_COMM_ID, remoteId);
  }

  /** A message back to the sender of {@code received}, in the same transaction. */
  static Mad answer(CmMessage message, Mad received) {
    int localId = CmMessage.of(received) == CmMessage.REQ ? 0 : received.get(Cm.REMOTE_COMM_ID);
    return between(
        message, received.getLong(Mad.TRANSACTION_ID), localId, received.get(Cm.LOCAL_COMM_ID));
  }

  /** Fills in a REJ. */
  static Mad because(Mad rej, int rejected, RejectReason reason, byte... info) {
    return rej.set(Cm.Rej.MESSAGE, rejected)
        .set(Cm.Rej.REASON, reason.code())
        .set(Cm.Rej.INFO_LENGTH, info.length)
        .set(Cm.Rej.INFO, info);
  }

  /** 1 for 256 bytes, to 5 for 4096. */
  static int codeOf(Mtu mtu) {
    return Integer.numberOfTrailingZeros(mtu.bytes()) - 7;
  }

  static @Nullable Mtu mtuOf(int code) {
    return code >= 1 && code <= 5 ? Mtu.ofBytes(128 << code) : null;
  }
}
