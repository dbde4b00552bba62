package io.verbena.cm;

import io.verbena.link.LocalPort;
import io.verbena.link.MtuCode;
import io.verbena.link.Route;
import io.verbena.mad.MadAddress;
import io.verbena.packet.mad.CmFields;
import io.verbena.packet.mad.CmMessage;
import io.verbena.packet.mad.IpCmHeader;
import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.MadField;
import io.verbena.packet.mad.RejectReason;
import io.verbena.packet.mad.SmpFields;
import io.verbena.spi.VerbsErrors;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.Gid;

/** Builds and reads the connection manager's MADs. */
final class CmMessageCodec {

  /** How soon we answer, 0.5 s. A Linux peer repeats its messages at this pace. */
  private static final int OUR_RESPONSE_TIMEOUT = 17;

  /** How long we wait for the peer at least, 4.3 s, though we repeat ourselves sooner. */
  private static final int THEIR_RESPONSE_TIMEOUT = 20;

  /** How long a program may take over a request, 69 s. */
  static final int SERVICE_TIMEOUT = 24;

  private static final int MAX_CM_RETRIES = 15;
  private static final int TARGET_ACK_DELAY = 10;
  private static final int RATE_10_GBIT = 3;

  private CmMessageCodec() {}

  static Mad req(
      CmTransport transport,
      long tid,
      CmEndParameters offer,
      CmPathParameters pathParams,
      MadAddress peer,
      CmAddresses addresses,
      LocalPort port) {
    CmFields.PathFields path = CmFields.Req.PRIMARY;
    Route route = peer.route();
    Mad req =
        CmMessage.REQ
            .create(tid)
            .set(CmFields.LOCAL_COMM_ID, offer.commId())
            .set(CmFields.Req.LOCAL_CA_GUID, offer.guid())
            .set(CmFields.Req.LOCAL_QPN, offer.user().queuePairNumber())
            .set(CmFields.Req.RESPONDER_RESOURCES, offer.user().responderResources())
            .set(CmFields.Req.INITIATOR_DEPTH, offer.user().initiatorDepth())
            .set(CmFields.Req.REMOTE_CM_TIMEOUT, THEIR_RESPONSE_TIMEOUT)
            .set(CmFields.Req.FLOW_CONTROL, offer.user().sharedReceives() ? 0 : 1)
            .set(CmFields.Req.SRQ, offer.user().sharedReceives() ? 1 : 0)
            .set(CmFields.Req.STARTING_PSN, offer.startingPsn())
            .set(CmFields.Req.LOCAL_CM_TIMEOUT, OUR_RESPONSE_TIMEOUT)
            .set(CmFields.Req.RETRY_COUNT, pathParams.retryCount())
            .set(CmFields.Req.PKEY, peer.pkey())
            .set(CmFields.Req.PATH_MTU, MtuCode.of(pathParams.mtu()))
            .set(CmFields.Req.RNR_RETRY_COUNT, offer.user().rnrRetry())
            .set(CmFields.Req.MAX_CM_RETRIES, MAX_CM_RETRIES)
            .set(
                path.localLid(),
                route.lid() == 0 ? SmpFields.PERMISSIVE_LID : port.lid() | route.pathBits())
            .set(path.remoteLid(), route.lid() == 0 ? SmpFields.PERMISSIVE_LID : route.lid())
            .set(path.serviceLevel(), route.serviceLevel())
            .set(path.subnetLocal(), route.isGlobal() ? 0 : 1)
            .set(path.localGid(), route.source().toBytes())
            .set(path.remoteGid(), route.destination().toBytes())
            .set(path.packetRate(), RATE_10_GBIT)
            .set(path.trafficClass(), route.trafficClass())
            .set(path.hopLimit(), route.hopLimit())
            .set(path.ackTimeout(), pathParams.ackTimeout());
    transport.writeTo(req, addresses.remotePort());
    addresses.writeTo(req, IpCmHeader.REQ, offer.user().privateData());
    return req;
  }

  /** The path that a REQ asks for, as its receiver sees it. */
  static AddressVector pathOf(Mad req, Route back) {
    CmFields.PathFields fields = CmFields.Req.PRIMARY;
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

  static void checkFits(byte[] privateData, MadField field) {
    if (privateData.length > field.bytes()) {
      throw VerbsErrors.invalid(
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

  static CmEndParameters offerOfReq(Mad req) {
    return new CmEndParameters(
        req.get(CmFields.LOCAL_COMM_ID),
        req.getLong(CmFields.Req.LOCAL_CA_GUID),
        req.get(CmFields.Req.STARTING_PSN),
        new CmUserParameters(
            req.get(CmFields.Req.LOCAL_QPN),
            req.get(CmFields.Req.SRQ) != 0,
            req.get(CmFields.Req.RESPONDER_RESOURCES),
            req.get(CmFields.Req.INITIATOR_DEPTH),
            req.get(CmFields.Req.RNR_RETRY_COUNT),
            req.getBytes(IpCmHeader.REQ.privateData)));
  }

  static Mad rep(CmTransport transport, long tid, CmEndParameters offer, int remoteId) {
    return between(CmMessage.REP, tid, offer.commId(), remoteId)
        .set(transport.numberInRep(), offer.user().queuePairNumber())
        .set(CmFields.Rep.STARTING_PSN, offer.startingPsn())
        .set(CmFields.Rep.RESPONDER_RESOURCES, offer.user().responderResources())
        .set(CmFields.Rep.INITIATOR_DEPTH, offer.user().initiatorDepth())
        .set(CmFields.Rep.TARGET_ACK_DELAY, TARGET_ACK_DELAY)
        .set(CmFields.Rep.FLOW_CONTROL, offer.user().sharedReceives() ? 0 : 1)
        .set(CmFields.Rep.SRQ, offer.user().sharedReceives() ? 1 : 0)
        .set(CmFields.Rep.RNR_RETRY_COUNT, offer.user().rnrRetry())
        .set(CmFields.Rep.LOCAL_CA_GUID, offer.guid())
        .set(CmFields.Rep.PRIVATE_DATA, offer.user().privateData());
  }

  static CmEndParameters offerOfRep(CmTransport transport, Mad rep) {
    return new CmEndParameters(
        rep.get(CmFields.LOCAL_COMM_ID),
        rep.getLong(CmFields.Rep.LOCAL_CA_GUID),
        rep.get(CmFields.Rep.STARTING_PSN),
        new CmUserParameters(
            rep.get(transport.numberInRep()),
            rep.get(CmFields.Rep.SRQ) != 0,
            rep.get(CmFields.Rep.RESPONDER_RESOURCES),
            rep.get(CmFields.Rep.INITIATOR_DEPTH),
            rep.get(CmFields.Rep.RNR_RETRY_COUNT),
            rep.getBytes(CmFields.Rep.PRIVATE_DATA)));
  }

  static Mad between(CmMessage message, long tid, int localId, int remoteId) {
    return message
        .create(tid)
        .set(CmFields.LOCAL_COMM_ID, localId)
        .set(CmFields.REMOTE_COMM_ID, remoteId);
  }

  /** A message back to the sender of {@code received}, in the same transaction. */
  static Mad answer(CmMessage message, Mad received) {
    int localId =
        CmMessage.of(received) == CmMessage.REQ ? 0 : received.get(CmFields.REMOTE_COMM_ID);
    return between(
        message,
        received.getLong(Mad.TRANSACTION_ID),
        localId,
        received.get(CmFields.LOCAL_COMM_ID));
  }

  /** Fills in a REJ. */
  static Mad withReason(Mad rej, int rejected, RejectReason reason, byte... info) {
    return rej.set(CmFields.Rej.MESSAGE, rejected)
        .set(CmFields.Rej.REASON, reason.code())
        .set(CmFields.Rej.INFO_LENGTH, info.length)
        .set(CmFields.Rej.INFO, info);
  }
}
