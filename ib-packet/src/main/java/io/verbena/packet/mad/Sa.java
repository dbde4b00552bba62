package io.verbena.packet.mad;

import io.verbena.packet.mad.Smp.NodeInfo;
import io.verbena.packet.mad.Smp.PortInfo;
import io.verbena.packet.mad.Smp.SmInfo;
import io.verbena.packet.mad.Smp.SwitchInfo;
import java.util.Comparator;
import java.util.stream.Stream;

/**
 * Subnet administration. The fields of this class count from the start of the MAD, and those of a
 * record from the start of the record. An {@code int} in a record is where an embedded attribute
 * starts.
 */
public final class Sa {
  public static final int MGMT_CLASS = 0x03;
  public static final int CLASS_VERSION = 2;
  public static final int DATA_OFFSET = 56;

  public static final int METHOD_REPORT = 0x06;
  public static final int METHOD_GET_TABLE = 0x12;
  public static final int METHOD_GET_MULTI = 0x14;
  public static final int METHOD_DELETE = 0x15;

  // Values of the status.

  public static final int BAD_VERSION = 0x0004;
  public static final int UNSUPPORTED_METHOD = 0x0008;
  public static final int NO_RESOURCES = 0x0100;
  public static final int REQUEST_INVALID = 0x0200;
  public static final int NO_RECORDS = 0x0300;
  public static final int TOO_MANY_RECORDS = 0x0400;
  public static final int INVALID_GID = 0x0500;
  public static final int INSUFFICIENT_COMPONENTS = 0x0600;

  private static final Layout HEADER = new Layout("SA header", Rmpp.END);
  public static final Field SM_KEY = HEADER.bytes("SM_Key", 0, 8);

  /** The distance from one record to the next, in words of 8 bytes. */
  public static final Field ATTRIBUTE_OFFSET = HEADER.bytes("AttributeOffset", 8, 2);

  public static final Field COMPONENT_MASK = HEADER.bytes("ComponentMask", 12, 8);

  private Sa() {}

  /** What the SA can do. */
  public static final class ClassPortInfo {
    public static final int ID = 0x01;

    public static final RecordLayout LAYOUT = new RecordLayout();
    public static final Component BASE_VERSION = LAYOUT.add("BaseVersion", 8);
    public static final Component CLASS_VERSION = LAYOUT.add("ClassVersion", 8);
    public static final Component CAPABILITY_MASK = LAYOUT.add("CapabilityMask", 16);
    public static final Component CAPABILITY_MASK_2 = LAYOUT.add("CapabilityMask2", 27);
    public static final Component RESP_TIME_VALUE = LAYOUT.add("RespTimeValue", 5);

    // The rest of the addresses for redirection and traps is not used.

    public static final Component REDIRECT_QP = LAYOUT.reserve(200).add("RedirectQP", 24);
    public static final Component REDIRECT_QKEY = LAYOUT.add("RedirectQ_Key", 32);
    public static final Component TRAP_QKEY = LAYOUT.reserve(224).add("TrapQ_Key", 32);

    private ClassPortInfo() {}
  }

  /** A subscription to traps. All ones in a number match any. */
  public static final class InformInfo {
    public static final int ID = 0x03;

    public static final RecordLayout LAYOUT = new RecordLayout();
    public static final Component GID = LAYOUT.add("GID", 128);
    public static final Component LID_RANGE_BEGIN = LAYOUT.add("LIDRangeBegin", 16);
    public static final Component LID_RANGE_END = LAYOUT.add("LIDRangeEnd", 16);
    public static final Component IS_GENERIC = LAYOUT.reserve(16).add("IsGeneric", 8);
    public static final Component SUBSCRIBE = LAYOUT.add("Subscribe", 8);
    public static final Component TYPE = LAYOUT.add("Type", 16);
    public static final Component TRAP_NUMBER = LAYOUT.add("TrapNumber", 16);
    public static final Component QPN = LAYOUT.add("QPN", 24);
    public static final Component RESP_TIME_VALUE = LAYOUT.reserve(3).add("RespTimeValue", 5);
    public static final Component PRODUCER_TYPE = LAYOUT.reserve(8).add("ProducerType", 24);

    private InformInfo() {}
  }

  /** A node, as seen through one end port. */
  public static final class NodeRecord {
    public static final int ID = 0x11;

    public static final RecordLayout LAYOUT = new RecordLayout();
    public static final Component LID = LAYOUT.add("LID", 16);
    public static final int NODE_INFO = LAYOUT.reserve(16).embed(NodeInfo.LAYOUT.fields());
    public static final Component DESCRIPTION = LAYOUT.addText("NodeDescription", 64);
    public static final Component PORT_GUID = LAYOUT.find(NodeInfo.PORT_GUID, NODE_INFO);

    private NodeRecord() {}
  }

  /** One port. The byte that holds XDR's speeds is a single component. */
  public static final class PortInfoRecord {
    public static final int ID = 0x12;

    /** The bit of the modifier that asks for ports with at least the given capabilities. */
    public static final int MATCH_CAPABILITY_BITS = 1 << 31;

    /** The bit of OPTIONS by which a client says that it knows FDR and faster speeds. */
    public static final int KNOWS_EXTENDED_SPEEDS = 0x80;

    public static final RecordLayout LAYOUT = new RecordLayout();
    public static final Component LID = LAYOUT.add("LID", 16);
    public static final Component PORT_NUM = LAYOUT.add("PortNum", 8);
    public static final Component OPTIONS = LAYOUT.add("Options", 8);
    public static final int PORT_INFO =
        LAYOUT.embed(
            PortInfo.LAYOUT.fields().stream()
                .filter(
                    field ->
                        field.bitOffset() / 8 != PortInfo.LINK_SPEED_EXT_ACTIVE_2.bitOffset() / 8)
                .toList());
    public static final Component CAPABILITY_MASK =
        LAYOUT.find(PortInfo.CAPABILITY_MASK, PORT_INFO);
    public static final Component CAPABILITY_MASK_2 =
        LAYOUT.find(PortInfo.CAPABILITY_MASK_2, PORT_INFO);

    private PortInfoRecord() {}
  }

  /** The VL of each SL, from one port to another. */
  public static final class SlToVlRecord {
    public static final int ID = 0x13;

    public static final RecordLayout LAYOUT = new RecordLayout();
    public static final Component LID = LAYOUT.add("LID", 16);
    public static final Component INPUT_PORT = LAYOUT.add("InputPortNum", 8);
    public static final Component OUTPUT_PORT = LAYOUT.add("OutputPortNum", 8);
    public static final Component TABLE = LAYOUT.reserve(32).addEach("SL", 16, 4);

    private SlToVlRecord() {}
  }

  /** One switch. */
  public static final class SwitchInfoRecord {
    public static final int ID = 0x14;

    public static final RecordLayout LAYOUT = new RecordLayout();
    public static final Component LID = LAYOUT.add("LID", 16);
    public static final int SWITCH_INFO =
        LAYOUT
            .reserve(16)
            .embed(
                Stream.concat(
                        SwitchInfo.LAYOUT.fields().stream(),
                        Stream.of(
                            new Field("FilterRawInboundCap", 130, 1),
                            new Field("FilterRawOutboundCap", 131, 1)))
                    .sorted(Comparator.comparingInt(Field::bitOffset))
                    .toList());

    private SwitchInfoRecord() {}
  }

  /** 64 entries of a linear forwarding table. */
  public static final class LftRecord {
    public static final int ID = 0x15;

    public static final RecordLayout LAYOUT = new RecordLayout();
    public static final Component LID = LAYOUT.add("LID", 16);
    public static final Component BLOCK = LAYOUT.add("BlockNum", 16);
    public static final Component TABLE = LAYOUT.reserve(32).add("LinearForwardingTable", 512);

    private LftRecord() {}
  }

  /** 32 entries of a multicast forwarding table, for 16 ports. */
  public static final class MftRecord {
    public static final int ID = 0x17;

    public static final RecordLayout LAYOUT = new RecordLayout();
    public static final Component LID = LAYOUT.add("LID", 16);
    public static final Component POSITION = LAYOUT.add("Position", 4);
    public static final Component BLOCK = LAYOUT.reserve(3).add("BlockNum", 9);
    public static final Component TABLE = LAYOUT.reserve(32).add("MulticastForwardingTable", 512);

    private MftRecord() {}
  }

  /** One subnet manager. */
  public static final class SmInfoRecord {
    public static final int ID = 0x18;

    public static final RecordLayout LAYOUT = new RecordLayout();
    public static final Component LID = LAYOUT.add("LID", 16);
    public static final int SM_INFO = LAYOUT.reserve(16).embed(SmInfo.LAYOUT.fields());

    private SmInfoRecord() {}
  }

  /** One direction of a cable. */
  public static final class LinkRecord {
    public static final int ID = 0x20;

    public static final RecordLayout LAYOUT = new RecordLayout();
    public static final Component FROM_LID = LAYOUT.add("FromLID", 16);
    public static final Component FROM_PORT = LAYOUT.add("FromPort", 8);
    public static final Component TO_PORT = LAYOUT.add("ToPort", 8);
    public static final Component TO_LID = LAYOUT.add("ToLID", 16);

    private LinkRecord() {}
  }

  /** Eight of a port's GUIDs. */
  public static final class GuidInfoRecord {
    public static final int ID = 0x30;

    public static final RecordLayout LAYOUT = new RecordLayout();
    public static final Component LID = LAYOUT.add("LID", 16);
    public static final Component BLOCK = LAYOUT.add("BlockNum", 8);
    public static final Component FIRST_GUID = LAYOUT.reserve(8).reserve(32).addEach("GUID", 8, 64);

    private GuidInfoRecord() {}
  }

  /** A service that a port offers. The lease is in seconds. */
  public static final class ServiceRecord {
    public static final int ID = 0x31;

    public static final long INDEFINITE_LEASE = 0xFFFFFFFFL;

    public static final RecordLayout LAYOUT = new RecordLayout();
    public static final Component SERVICE_ID = LAYOUT.add("ServiceID", 64);
    public static final Component GID = LAYOUT.add("ServiceGID", 128);
    public static final Component PKEY = LAYOUT.add("ServiceP_Key", 16);
    public static final Component LEASE = LAYOUT.reserve(16).add("ServiceLease", 32);
    public static final Component KEY = LAYOUT.add("ServiceKey", 128);
    public static final Component NAME = LAYOUT.addText("ServiceName", 64);
    public static final Component DATA_8 = LAYOUT.addEach("ServiceData8.", 16, 8);
    public static final Component DATA_16 = LAYOUT.addEach("ServiceData16.", 8, 16);
    public static final Component DATA_32 = LAYOUT.addEach("ServiceData32.", 4, 32);
    public static final Component DATA_64 = LAYOUT.addEach("ServiceData64.", 2, 64);

    private ServiceRecord() {}
  }

  /** 32 of a port's P_Keys. */
  public static final class PKeyTableRecord {
    public static final int ID = 0x33;

    public static final RecordLayout LAYOUT = new RecordLayout();
    public static final Component LID = LAYOUT.add("LID", 16);
    public static final Component BLOCK = LAYOUT.add("BlockNum", 16);
    public static final Component PORT_NUM = LAYOUT.add("PortNum", 8);
    public static final Component TABLE = LAYOUT.reserve(24).add("P_KeyTable", 512);

    private PKeyTableRecord() {}
  }

  /** How to send from one port to another, or to a group. */
  public static final class PathRecord {
    public static final int ID = 0x35;

    public static final RecordLayout LAYOUT = new RecordLayout();
    public static final Component SERVICE_ID_HIGH = LAYOUT.add("ServiceID8MSB", 8);
    public static final Component SERVICE_ID_LOW = LAYOUT.add("ServiceID56LSB", 56);
    public static final Component DGID = LAYOUT.add("DGID", 128);
    public static final Component SGID = LAYOUT.add("SGID", 128);
    public static final Component DLID = LAYOUT.add("DLID", 16);
    public static final Component SLID = LAYOUT.add("SLID", 16);
    public static final Component RAW_TRAFFIC = LAYOUT.add("RawTraffic", 1);
    public static final Component FLOW_LABEL = LAYOUT.reserve(3).add("FlowLabel", 20);
    public static final Component HOP_LIMIT = LAYOUT.add("HopLimit", 8);
    public static final Component TCLASS = LAYOUT.add("TClass", 8);
    public static final Component REVERSIBLE = LAYOUT.add("Reversible", 1);
    public static final Component NUMB_PATH = LAYOUT.add("NumbPath", 7);
    public static final Component PKEY = LAYOUT.add("P_Key", 16);
    public static final Component QOS_CLASS = LAYOUT.add("QoSClass", 12);
    public static final Component SL = LAYOUT.add("SL", 4);
    public static final Component MTU_SELECTOR = LAYOUT.add("MTUSelector", 2);
    public static final Component MTU = LAYOUT.add("MTU", 6);
    public static final Component RATE_SELECTOR = LAYOUT.add("RateSelector", 2);
    public static final Component RATE = LAYOUT.add("Rate", 6);
    public static final Component LIFE_SELECTOR = LAYOUT.add("PacketLifeTimeSelector", 2);
    public static final Component LIFE = LAYOUT.add("PacketLifeTime", 6);
    public static final Component PREFERENCE = LAYOUT.add("Preference", 8);

    private PathRecord() {}
  }

  /** 32 entries of a VL arbitration table. */
  public static final class VlArbitrationRecord {
    public static final int ID = 0x36;

    public static final RecordLayout LAYOUT = new RecordLayout();
    public static final Component LID = LAYOUT.add("LID", 16);
    public static final Component PORT_NUM = LAYOUT.add("OutputPortNum", 8);
    public static final Component BLOCK = LAYOUT.add("BlockNum", 8);
    public static final Component TABLE = LAYOUT.reserve(32).add("VLArbitration", 512);

    private VlArbitrationRecord() {}
  }

  /** A multicast group, and one port's part in it. */
  public static final class McMemberRecord {
    public static final int ID = 0x38;

    // Bits of JOIN_STATE.

    public static final int FULL_MEMBER = 1;
    public static final int NON_MEMBER = 2;
    public static final int SEND_ONLY_NON_MEMBER = 4;
    public static final int SEND_ONLY_FULL_MEMBER = 8;

    public static final RecordLayout LAYOUT = new RecordLayout();
    public static final Component MGID = LAYOUT.add("MGID", 128);
    public static final Component PORT_GID = LAYOUT.add("PortGID", 128);
    public static final Component QKEY = LAYOUT.add("Q_Key", 32);
    public static final Component MLID = LAYOUT.add("MLID", 16);
    public static final Component MTU_SELECTOR = LAYOUT.add("MTUSelector", 2);
    public static final Component MTU = LAYOUT.add("MTU", 6);
    public static final Component TCLASS = LAYOUT.add("TClass", 8);
    public static final Component PKEY = LAYOUT.add("P_Key", 16);
    public static final Component RATE_SELECTOR = LAYOUT.add("RateSelector", 2);
    public static final Component RATE = LAYOUT.add("Rate", 6);
    public static final Component LIFE_SELECTOR = LAYOUT.add("PacketLifeTimeSelector", 2);
    public static final Component LIFE = LAYOUT.add("PacketLifeTime", 6);
    public static final Component SL = LAYOUT.add("SL", 4);
    public static final Component FLOW_LABEL = LAYOUT.add("FlowLabel", 20);
    public static final Component HOP_LIMIT = LAYOUT.add("HopLimit", 8);
    public static final Component SCOPE = LAYOUT.add("Scope", 4);
    public static final Component JOIN_STATE = LAYOUT.add("JoinState", 4);
    public static final Component PROXY_JOIN = LAYOUT.add("ProxyJoin", 1);

    private McMemberRecord() {}
  }

  /** A request for paths between two sets of ports. Their GIDs follow it, sources first. */
  public static final class MultiPathRecord {
    public static final int ID = 0x3A;

    public static final RecordLayout LAYOUT = new RecordLayout();
    public static final Component RAW_TRAFFIC = LAYOUT.add("RawTraffic", 1);
    public static final Component FLOW_LABEL = LAYOUT.reserve(3).add("FlowLabel", 20);
    public static final Component HOP_LIMIT = LAYOUT.add("HopLimit", 8);
    public static final Component TCLASS = LAYOUT.add("TClass", 8);
    public static final Component REVERSIBLE = LAYOUT.add("Reversible", 1);
    public static final Component NUMB_PATH = LAYOUT.add("NumbPath", 7);
    public static final Component PKEY = LAYOUT.add("P_Key", 16);
    public static final Component QOS_CLASS = LAYOUT.add("QoSClass", 12);
    public static final Component SL = LAYOUT.add("SL", 4);
    public static final Component MTU_SELECTOR = LAYOUT.add("MTUSelector", 2);
    public static final Component MTU = LAYOUT.add("MTU", 6);
    public static final Component RATE_SELECTOR = LAYOUT.add("RateSelector", 2);
    public static final Component RATE = LAYOUT.add("Rate", 6);
    public static final Component LIFE_SELECTOR = LAYOUT.add("PacketLifeTimeSelector", 2);
    public static final Component LIFE = LAYOUT.add("PacketLifeTime", 6);
    public static final Component SERVICE_ID_HIGH = LAYOUT.add("ServiceID8MSB", 8);
    public static final Component INDEPENDENCE = LAYOUT.add("IndependenceSelector", 2);
    public static final Component SGID_COUNT = LAYOUT.reserve(6).add("SGIDCount", 8);
    public static final Component DGID_COUNT = LAYOUT.add("DGIDCount", 8);
    public static final Component SERVICE_ID_LOW = LAYOUT.add("ServiceID56LSB", 56);

    private MultiPathRecord() {}
  }

  /** A subscription, and whose it is. */
  public static final class InformInfoRecord {
    public static final int ID = 0xF3;

    public static final RecordLayout LAYOUT = new RecordLayout();
    public static final Component SUBSCRIBER_GID = LAYOUT.add("SubscriberGID", 128);
    public static final Component ENUM = LAYOUT.add("Enum", 16);
    public static final int INFORM_INFO =
        LAYOUT
            .reserve(48)
            .embed(
                InformInfo.LAYOUT.components().stream()
                    .filter(component -> component.kind() != Component.Kind.RESERVED)
                    .map(Component::field)
                    .toList());

    private InformInfoRecord() {}
  }
}
