package io.verbena.cm;

import io.verbena.link.Route;
import io.verbena.packet.mad.CmFields;
import io.verbena.packet.mad.IpCmHeader;
import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.MadField;
import io.verbena.spi.VerbsErrors;
import io.verbena.verbs.QueuePairType;

/** What a connection is of. Each has its own port space, as in librdmacm. */
public enum CmTransport {
  RC(IpCmHeader.REQ, 0, 0),
  /** The end that connects sends, and the one that accepts receives. */
  XRC(IpCmHeader.XRC_REQ, 3, 1);

  private final long firstService;
  private final int serviceType;
  private final int extendedType;

  CmTransport(IpCmHeader ports, int serviceType, int extendedType) {
    this.firstService = ports.serviceId(0);
    this.serviceType = serviceType;
    this.extendedType = extendedType;
  }

  /** The transport in whose port space a REQ's service lies, or RC if it is in none. */
  public static CmTransport ofService(Mad req) {
    return IpCmHeader.XRC_REQ.port(req.getLong(CmFields.Req.SERVICE_ID)) < 0 ? RC : XRC;
  }

  /** The port that a REQ asks for, or -1 if it is outside this port space. */
  int portOf(Mad req) {
    long port = req.getLong(CmFields.Req.SERVICE_ID) - firstService;
    return port >>> Short.SIZE == 0 ? (int) port : -1;
  }

  /** The ends that a REQ names, as its receiver sees them. */
  public CmAddresses endsOf(Mad req, Route back) {
    return CmAddresses.ofRequest(req, IpCmHeader.REQ, back, portOf(req));
  }

  boolean isAskedBy(Mad req) {
    return req.get(CmFields.Req.TRANSPORT_SERVICE) == serviceType
        && (this == RC || req.get(CmFields.Req.EXTENDED_TRANSPORT) == extendedType);
  }

  void writeTo(Mad req, int port) {
    req.set(CmFields.Req.SERVICE_ID, firstService | port)
        .set(CmFields.Req.TRANSPORT_SERVICE, serviceType)
        .set(CmFields.Req.EXTENDED_TRANSPORT, extendedType);
  }

  /** Where a REP has its queue pair's number. */
  MadField numberInRep() {
    return this == XRC ? CmFields.Rep.LOCAL_EECN : CmFields.Rep.LOCAL_QPN;
  }

  /** Refuses a queue pair that cannot be this end of such a connection. */
  void check(CmQueuePair qp, boolean accepting) {
    QueuePairType xrcEnd = accepting ? QueuePairType.XRC_RECEIVE : QueuePairType.XRC_SEND;
    QueuePairType needed = this == XRC ? xrcEnd : QueuePairType.RC;
    if (qp.type() != needed) {
      throw VerbsErrors.invalid(
          accepting
              ? "%s is %s, and the request needs %s. Accept it on a queue pair of that type."
                  .formatted(qp, qp.type(), needed)
              : "%s is %s, and the connection manager connects only RC and XRC_SEND. Use modify()."
                  .formatted(qp, qp.type()));
    }
  }
}
