package io.verbena.cm;

import io.verbena.engine.Refusal;
import io.verbena.link.LocalPort;
import io.verbena.link.MtuCode;
import io.verbena.link.Route;
import io.verbena.mad.MadAddress;
import io.verbena.packet.mad.Cm;
import io.verbena.packet.mad.CmMessage;
import io.verbena.packet.mad.Field;
import io.verbena.packet.mad.IpCm;
import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.RejectReason;
import io.verbena.packet.mad.Smp;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.Gid;

/** Builds and reads the connection manager's MADs. */
final class Messages {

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

  static Mad req(long tid, Offer offer, Terms terms, MadAddress peer, Ends ends, LocalPort port) {
    Cm.PathFields path = Cm.Req.PRIMARY;
    Route route = peer.route();
    Mad req =
        CmMessage.REQ
            .create(tid)
            .set(Cm.LOCAL_COMM_ID, offer.commId())
            .set(Cm.Req.SERVICE_ID, IpCm.REQ.serviceId(ends.remotePort()))
            .set(Cm.Req.LOCAL_CA_GUID, offer.guid())
            .set(Cm.Req.LOCAL_QPN, offer.queuePairNumber())
            .set(Cm.Req.RESPONDER_RESOURCES, offer.responderResources())
            .set(Cm.Req.INITIATOR_DEPTH, offer.initiatorDepth())
            .set(Cm.Req.REMOTE_CM_TIMEOUT, THEIR_RESPONSE_TIMEOUT)
            .set(Cm.Req.FLOW_CONTROL, offer.sharedReceives() ? 0 : 1)
            .set(Cm.Req.SRQ, offer.sharedReceives() ? 1 : 0)
            .set(Cm.Req.STARTING_PSN, offer.startingPsn())
            .set(Cm.Req.LOCAL_CM_TIMEOUT, OUR_RESPONSE_TIMEOUT)
            .set(Cm.Req.RETRY_COUNT, terms.retryCount())
            .set(Cm.Req.PKEY, peer.pkey())
            .set(Cm.Req.PATH_MTU, MtuCode.of(terms.mtu()))
            .set(Cm.Req.RNR_RETRY_COUNT, offer.rnrRetry())
            .set(Cm.Req.MAX_CM_RETRIES, MAX_CM_RETRIES)
            .set(
                path.localLid(),
                route.lid() == 0 ? Smp.PERMISSIVE_LID : port.lid() | route.pathBits())
            .set(path.remoteLid(), route.lid() == 0 ? Smp.PERMISSIVE_LID : route.lid())
            .set(path.serviceLevel(), route.serviceLevel())
            .set(path.subnetLocal(), route.isGlobal() ? 0 : 1)
            .set(path.localGid(), route.source().toBytes())
            .set(path.remoteGid(), route.destination().toBytes())
            .set(path.packetRate(), RATE_10_GBIT)
            .set(path.trafficClass(), route.trafficClass())
            .set(path.hopLimit(), route.hopLimit())
            .set(path.ackTimeout(), terms.ackTimeout());
    ends.writeTo(req, IpCm.REQ, offer.privateData());
    return req;
  }

  /** The path that a REQ asks for, as its receiver sees it. */
  static AddressVector pathOf(Mad req, Route back) {
    Cm.PathFields fields = Cm.Req.PRIMARY;
    AddressVector path =
        back.lid() == 0
            ? back.toPath()
            : AddressVector.to(Gid.of(req.getBytes(fields.localGid())))
                .withSourceGidIndex(back.gidIndex())
                .withLid(back.lid())
                .withPathBits(back.pathBits())
                .withServiceLevel(req.get(fields.serviceLevel()))
                .withGlobal(req.get(fields.subnetLocal()) == 0);
    return path.withTrafficClass(req.get(fields.trafficClass()))
        .withHopLimit(req.get(fields.hopLimit()));
  }

  static void checkFits(byte[] privateData, Field field) {
    if (privateData.length > field.bytes()) {
      throw Refusal.invalid(
          "privateData has %d bytes, and this message holds %d. Send the rest afterwards."
              .formatted(privateData.length, field.bytes()));
    }
  }

  static String explainSilence(Route route) {
    if (route.lid() != 0) {
      return "nothing answered at %s in time. Check its link and its partition; `ibtracert` and `perfquery` show where packets are lost."
          .formatted(route);
    }
    return ("nothing answered at %s in time. Check that a Verbena, rxe or RoCE device is up there,"
            + " and that no firewall or NAT is between.%s")
        .formatted(route, route.sendErrorNote());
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
        req.get(Cm.Req.SRQ) != 0,
        req.getBytes(IpCm.REQ.privateData));
  }

  static Mad rep(long tid, Offer offer, int remoteId) {
    return between(CmMessage.REP, tid, offer.commId(), remoteId)
        .set(Cm.Rep.LOCAL_QPN, offer.queuePairNumber())
        .set(Cm.Rep.STARTING_PSN, offer.startingPsn())
        .set(Cm.Rep.RESPONDER_RESOURCES, offer.responderResources())
        .set(Cm.Rep.INITIATOR_DEPTH, offer.initiatorDepth())
        .set(Cm.Rep.TARGET_ACK_DELAY, TARGET_ACK_DELAY)
        .set(Cm.Rep.FLOW_CONTROL, offer.sharedReceives() ? 0 : 1)
        .set(Cm.Rep.SRQ, offer.sharedReceives() ? 1 : 0)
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
        rep.get(Cm.Rep.SRQ) != 0,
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
}
