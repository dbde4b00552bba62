package io.verbena.packet.mad;

/**
 * The fields of the connection manager's messages. "Local" and "remote" are as the sender sees
 * them. Timeouts are exponents: 4.096 µs × 2^n.
 */
public final class CmFields {
  /** Every message of a connection starts with its sender's ID. */
  public static final MadField LOCAL_COMM_ID =
      new MadField("LocalCommID", Mad.HEADER_LENGTH * 8, 32);

  /** Every message of a connection but the REQ then has its receiver's ID. */
  public static final MadField REMOTE_COMM_ID =
      new MadField("RemoteCommID", LOCAL_COMM_ID.bitOffset() + 32, 32);

  // Values of Mra.MESSAGE and Rej.MESSAGE.
  public static final int ANSWERS_REQ = 0;
  public static final int ANSWERS_REP = 1;
  public static final int ANSWERS_OTHER = 2;

  private CmFields() {}

  private static MadLayout withBothIds(String name) {
    MadLayout layout = new MadLayout(name, Mad.HEADER_LENGTH);
    layout.bytes(LOCAL_COMM_ID.name(), 0, 4);
    layout.bytes(REMOTE_COMM_ID.name(), 4, 4);
    return layout;
  }

  /** Request for communication. */
  public static final class Req {
    static final MadLayout LAYOUT = new MadLayout("REQ", Mad.HEADER_LENGTH);

    static {
      LAYOUT.bytes(LOCAL_COMM_ID.name(), 0, 4);
    }

    public static final MadField SERVICE_ID = LAYOUT.bytes("ServiceID", 8, 8);
    public static final MadField LOCAL_CA_GUID = LAYOUT.bytes("LocalCAGUID", 16, 8);
    public static final MadField LOCAL_QKEY = LAYOUT.bytes("LocalQ_Key", 28, 4);
    public static final MadField LOCAL_QPN = LAYOUT.bytes("LocalQPN", 32, 3);
    public static final MadField RESPONDER_RESOURCES = LAYOUT.bytes("ResponderResources", 35, 1);
    public static final MadField LOCAL_EECN = LAYOUT.bytes("LocalEECN", 36, 3);
    public static final MadField INITIATOR_DEPTH = LAYOUT.bytes("InitiatorDepth", 39, 1);
    public static final MadField REMOTE_EECN = LAYOUT.bytes("RemoteEECN", 40, 3);
    public static final MadField REMOTE_CM_TIMEOUT =
        LAYOUT.bits("RemoteCMResponseTimeout", 43, 0, 5);
    public static final MadField TRANSPORT_SERVICE = LAYOUT.bits("TransportServiceType", 43, 5, 2);
    public static final MadField FLOW_CONTROL = LAYOUT.bits("EndToEndFlowControl", 43, 7, 1);
    public static final MadField STARTING_PSN = LAYOUT.bytes("StartingPSN", 44, 3);
    public static final MadField LOCAL_CM_TIMEOUT = LAYOUT.bits("LocalCMResponseTimeout", 47, 0, 5);
    public static final MadField RETRY_COUNT = LAYOUT.bits("RetryCount", 47, 5, 3);
    public static final MadField PKEY = LAYOUT.bytes("PartitionKey", 48, 2);
    public static final MadField PATH_MTU = LAYOUT.bits("PathPacketPayloadMTU", 50, 0, 4);
    public static final MadField RDC_EXISTS = LAYOUT.bits("RDCExists", 50, 4, 1);
    public static final MadField RNR_RETRY_COUNT = LAYOUT.bits("RNRRetryCount", 50, 5, 3);
    public static final MadField MAX_CM_RETRIES = LAYOUT.bits("MaxCMRetries", 51, 0, 4);
    public static final MadField SRQ = LAYOUT.bits("SRQ", 51, 4, 1);
    public static final MadField EXTENDED_TRANSPORT =
        LAYOUT.bits("ExtendedTransportType", 51, 5, 3);
    public static final PathFields PRIMARY = PathFields.at("Primary", 52);
    public static final PathFields ALTERNATE = PathFields.at("Alternate", 96);
    public static final MadField PRIVATE_DATA = LAYOUT.bytes("PrivateData", 140, 92);

    private Req() {}
  }

  /** One of a REQ's two paths. */
  public record PathFields(
      MadField localLid,
      MadField remoteLid,
      MadField localGid,
      MadField remoteGid,
      MadField flowLabel,
      MadField packetRate,
      MadField trafficClass,
      MadField hopLimit,
      MadField serviceLevel,
      MadField subnetLocal,
      MadField ackTimeout) {
    private static PathFields at(String path, int offset) {
      MadLayout req = Req.LAYOUT;
      return new PathFields(
          req.bytes(path + "LocalPortLID", offset, 2),
          req.bytes(path + "RemotePortLID", offset + 2, 2),
          req.bytes(path + "LocalPortGID", offset + 4, 16),
          req.bytes(path + "RemotePortGID", offset + 20, 16),
          req.bits(path + "FlowLabel", offset + 36, 0, 20),
          req.bits(path + "PacketRate", offset + 39, 2, 6),
          req.bytes(path + "TrafficClass", offset + 40, 1),
          req.bytes(path + "HopLimit", offset + 41, 1),
          req.bits(path + "SL", offset + 42, 0, 4),
          req.bits(path + "SubnetLocal", offset + 42, 4, 1),
          req.bits(path + "LocalACKTimeout", offset + 43, 0, 5));
    }
  }

  /** Message receipt acknowledgement: the answer will take longer. */
  public static final class Mra {
    static final MadLayout LAYOUT = withBothIds("MRA");
    public static final MadField MESSAGE = LAYOUT.bits("MessageMRAed", 8, 0, 2);
    public static final MadField SERVICE_TIMEOUT = LAYOUT.bits("ServiceTimeout", 9, 0, 5);
    public static final MadField PRIVATE_DATA = LAYOUT.bytes("PrivateData", 10, 222);

    private Mra() {}
  }

  /** Reject. */
  public static final class Rej {
    static final MadLayout LAYOUT = withBothIds("REJ");
    public static final MadField MESSAGE = LAYOUT.bits("MessageREJected", 8, 0, 2);
    public static final MadField INFO_LENGTH = LAYOUT.bits("RejectInfoLength", 9, 0, 7);
    public static final MadField REASON = LAYOUT.bytes("Reason", 10, 2);
    public static final MadField INFO = LAYOUT.bytes("AdditionalRejectInformation", 12, 72);
    public static final MadField PRIVATE_DATA = LAYOUT.bytes("PrivateData", 84, 148);

    private Rej() {}
  }

  /** Reply to a request for communication. */
  public static final class Rep {
    static final MadLayout LAYOUT = withBothIds("REP");
    public static final MadField LOCAL_QKEY = LAYOUT.bytes("LocalQ_Key", 8, 4);
    public static final MadField LOCAL_QPN = LAYOUT.bytes("LocalQPN", 12, 3);
    public static final MadField LOCAL_EECN = LAYOUT.bytes("LocalEEContextNumber", 16, 3);
    public static final MadField STARTING_PSN = LAYOUT.bytes("StartingPSN", 20, 3);
    public static final MadField RESPONDER_RESOURCES = LAYOUT.bytes("ResponderResources", 24, 1);
    public static final MadField INITIATOR_DEPTH = LAYOUT.bytes("InitiatorDepth", 25, 1);
    public static final MadField TARGET_ACK_DELAY = LAYOUT.bits("TargetACKDelay", 26, 0, 5);
    public static final MadField FAILOVER_ACCEPTED = LAYOUT.bits("FailoverAccepted", 26, 5, 2);
    public static final MadField FLOW_CONTROL = LAYOUT.bits("EndToEndFlowControl", 26, 7, 1);
    public static final MadField RNR_RETRY_COUNT = LAYOUT.bits("RNRRetryCount", 27, 0, 3);
    public static final MadField SRQ = LAYOUT.bits("SRQ", 27, 3, 1);
    public static final MadField LOCAL_CA_GUID = LAYOUT.bytes("LocalCAGUID", 28, 8);
    public static final MadField PRIVATE_DATA = LAYOUT.bytes("PrivateData", 36, 196);

    private Rep() {}
  }

  /** Ready to use. */
  public static final class Rtu {
    static final MadLayout LAYOUT = withBothIds("RTU");
    public static final MadField PRIVATE_DATA = LAYOUT.bytes("PrivateData", 8, 224);

    private Rtu() {}
  }

  /** Request for disconnection. */
  public static final class Dreq {
    static final MadLayout LAYOUT = withBothIds("DREQ");
    public static final MadField REMOTE_QPN = LAYOUT.bytes("RemoteQPN", 8, 3);
    public static final MadField PRIVATE_DATA = LAYOUT.bytes("PrivateData", 12, 220);

    private Dreq() {}
  }

  /** Reply to a request for disconnection. */
  public static final class Drep {
    static final MadLayout LAYOUT = withBothIds("DREP");
    public static final MadField PRIVATE_DATA = LAYOUT.bytes("PrivateData", 8, 224);

    private Drep() {}
  }

  /** Service ID resolution request. */
  public static final class SidrReq {
    static final MadLayout LAYOUT = new MadLayout("SIDR_REQ", Mad.HEADER_LENGTH);
    public static final MadField REQUEST_ID = LAYOUT.bytes("RequestID", 0, 4);
    public static final MadField PKEY = LAYOUT.bytes("PartitionKey", 4, 2);
    public static final MadField SERVICE_ID = LAYOUT.bytes("ServiceID", 8, 8);
    public static final MadField PRIVATE_DATA = LAYOUT.bytes("PrivateData", 16, 216);

    private SidrReq() {}
  }

  /** Service ID resolution response. */
  public static final class SidrRep {
    static final MadLayout LAYOUT = new MadLayout("SIDR_REP", Mad.HEADER_LENGTH);
    public static final MadField REQUEST_ID = LAYOUT.bytes("RequestID", 0, 4);
    public static final MadField STATUS = LAYOUT.bytes("Status", 4, 1);
    public static final MadField INFO_LENGTH = LAYOUT.bytes("AdditionalInfoLength", 5, 1);
    public static final MadField QPN = LAYOUT.bytes("QPN", 8, 3);
    public static final MadField SERVICE_ID = LAYOUT.bytes("ServiceID", 12, 8);
    public static final MadField QKEY = LAYOUT.bytes("Q_Key", 20, 4);
    public static final MadField INFO = LAYOUT.bytes("AdditionalInformation", 24, 72);
    public static final MadField PRIVATE_DATA = LAYOUT.bytes("PrivateData", 96, 136);

    private SidrRep() {}
  }
}
