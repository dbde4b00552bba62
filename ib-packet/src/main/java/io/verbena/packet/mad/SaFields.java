package io.verbena.packet.mad;

import io.verbena.packet.mad.SmpFields.NodeInfo;
import io.verbena.packet.mad.SmpFields.PortInfo;
import io.verbena.packet.mad.SmpFields.SmInfo;
import io.verbena.packet.mad.SmpFields.SwitchInfo;

/**
 * Subnet administration. The fields of this class count from the start of the MAD, and those of a
 * record from the start of the record. An {@code int} in a record is where an embedded attribute
 * starts.
 */
public final class SaFields {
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
  public static final int REQUEST_DENIED = 0x0700;

  private static final MadLayout HEADER = new MadLayout("SA header", Rmpp.END);
  public static final MadField SM_KEY = HEADER.bytes("SM_Key", 0, 8);

  /** The distance from one record to the next, in words of 8 bytes. */
  public static final MadField ATTRIBUTE_OFFSET = HEADER.bytes("AttributeOffset", 8, 2);

  public static final MadField COMPONENT_MASK = HEADER.bytes("ComponentMask", 12, 8);

  private SaFields() {}

  /** What the SA can do. */
  public static final class ClassPortInfo {
    public static final SaRecordLayout LAYOUT = new SaRecordLayout(0x01);
    public static final SaComponent BASE_VERSION = LAYOUT.add("BaseVersion", 8);
    public static final SaComponent CLASS_VERSION = LAYOUT.add("ClassVersion", 8);
    public static final SaComponent CAPABILITY_MASK = LAYOUT.add("CapabilityMask", 16);
    public static final SaComponent CAPABILITY_MASK_2 = LAYOUT.add("CapabilityMask2", 27);
    public static final SaComponent RESP_TIME_VALUE = LAYOUT.add("RespTimeValue", 5);

    // The rest of the addresses for redirection and traps is not used.

    public static final SaComponent REDIRECT_QP = LAYOUT.reserve(200).add("RedirectQP", 24);
    public static final SaComponent REDIRECT_QKEY = LAYOUT.add("RedirectQ_Key", 32);
    public static final SaComponent TRAP_QKEY = LAYOUT.reserve(224).add("TrapQ_Key", 32);

    private ClassPortInfo() {}
  }

  /** A subscription to traps. All ones in a number match any. */
  public static final class InformInfo {
    public static final SaRecordLayout LAYOUT = new SaRecordLayout(0x03);
    public static final SaComponent GID = LAYOUT.add("GID", 128);
    public static final SaComponent LID_RANGE_BEGIN = LAYOUT.add("LIDRangeBegin", 16);
    public static final SaComponent LID_RANGE_END = LAYOUT.add("LIDRangeEnd", 16);
    public static final SaComponent IS_GENERIC = LAYOUT.reserve(16).add("IsGeneric", 8);
    public static final SaComponent SUBSCRIBE = LAYOUT.add("Subscribe", 8);
    public static final SaComponent TYPE = LAYOUT.add("Type", 16);
    public static final SaComponent TRAP_NUMBER = LAYOUT.add("TrapNumber", 16);
    public static final SaComponent QPN = LAYOUT.add("QPN", 24);
    public static final SaComponent RESP_TIME_VALUE = LAYOUT.reserve(3).add("RespTimeValue", 5);
    public static final SaComponent PRODUCER_TYPE = LAYOUT.reserve(8).add("ProducerType", 24);

    private InformInfo() {}
  }

  /** A node, as seen through one end port. */
  public static final class NodeRecord {
    public static final SaRecordLayout LAYOUT = new SaRecordLayout(0x11);
    public static final SaComponent LID = LAYOUT.add("LID", 16);
    public static final int NODE_INFO = LAYOUT.reserve(16).embed(NodeInfo.LAYOUT.fields());
    public static final SaComponent DESCRIPTION = LAYOUT.addText("NodeDescription", 64);
    public static final SaComponent PORT_GUID = LAYOUT.find(NodeInfo.PORT_GUID, NODE_INFO);

    private NodeRecord() {}
  }

  /** One port. The byte that holds XDR's speeds is a single component. */
  public static final class PortInfoRecord {
    /** The bit of the modifier that asks for ports with at least the given capabilities. */
    public static final int MATCH_CAPABILITY_BITS = 1 << 31;

    /** The bit of OPTIONS by which a client says that it knows FDR and faster speeds. */
    public static final int KNOWS_EXTENDED_SPEEDS = 0x80;

    public static final SaRecordLayout LAYOUT = new SaRecordLayout(0x12);
    public static final SaComponent LID = LAYOUT.add("LID", 16);
    public static final SaComponent PORT_NUM = LAYOUT.add("PortNum", 8);
    public static final SaComponent OPTIONS = LAYOUT.add("Options", 8);
    public static final int PORT_INFO =
        LAYOUT.embed(
            PortInfo.LAYOUT.fields().stream()
                .filter(
                    field ->
                        field.bitOffset() / 8 != PortInfo.LINK_SPEED_EXT_ACTIVE_2.bitOffset() / 8)
                .toList());
    public static final SaComponent CAPABILITY_MASK =
        LAYOUT.find(PortInfo.CAPABILITY_MASK, PORT_INFO);
    public static final SaComponent CAPABILITY_MASK_2 =
        LAYOUT.find(PortInfo.CAPABILITY_MASK_2, PORT_INFO);

    private PortInfoRecord() {}
  }

  /** The VL of each SL, from one port to another. */
  public static final class SlToVlRecord {
    public static final SaRecordLayout LAYOUT = new SaRecordLayout(0x13);
    public static final SaComponent LID = LAYOUT.add("LID", 16);
    public static final SaComponent INPUT_PORT = LAYOUT.add("InputPortNum", 8);
    public static final SaComponent OUTPUT_PORT = LAYOUT.add("OutputPortNum", 8);
    public static final SaComponent TABLE = LAYOUT.reserve(32).addEach("SL", 16, 4);

    private SlToVlRecord() {}
  }

  /** One switch. */
  public static final class SwitchInfoRecord {
    public static final SaRecordLayout LAYOUT = new SaRecordLayout(0x14);
    public static final SaComponent LID = LAYOUT.add("LID", 16);
    public static final int SWITCH_INFO = LAYOUT.reserve(16).embed(SwitchInfo.LAYOUT.fields());

    private SwitchInfoRecord() {}
  }

  /** 64 entries of a linear forwarding table. */
  public static final class LftRecord {
    public static final SaRecordLayout LAYOUT = new SaRecordLayout(0x15);
    public static final SaComponent LID = LAYOUT.add("LID", 16);
    public static final SaComponent BLOCK = LAYOUT.add("BlockNum", 16);
    public static final SaComponent TABLE = LAYOUT.reserve(32).add("LinearForwardingTable", 512);

    private LftRecord() {}
  }

  /** 32 entries of a multicast forwarding table, for 16 ports. */
  public static final class MftRecord {
    public static final SaRecordLayout LAYOUT = new SaRecordLayout(0x17);
    public static final SaComponent LID = LAYOUT.add("LID", 16);
    public static final SaComponent POSITION = LAYOUT.add("Position", 4);
    public static final SaComponent BLOCK = LAYOUT.reserve(3).add("BlockNum", 9);
    public static final SaComponent TABLE = LAYOUT.reserve(32).add("MulticastForwardingTable", 512);

    private MftRecord() {}
  }

  /** One subnet manager. */
  public static final class SmInfoRecord {
    public static final SaRecordLayout LAYOUT = new SaRecordLayout(0x18);
    public static final SaComponent LID = LAYOUT.add("LID", 16);
    public static final int SM_INFO = LAYOUT.reserve(16).embed(SmInfo.LAYOUT.fields());

    private SmInfoRecord() {}
  }

  /** One direction of a cable. */
  public static final class LinkRecord {
    public static final SaRecordLayout LAYOUT = new SaRecordLayout(0x20);
    public static final SaComponent FROM_LID = LAYOUT.add("FromLID", 16);
    public static final SaComponent FROM_PORT = LAYOUT.add("FromPort", 8);
    public static final SaComponent TO_PORT = LAYOUT.add("ToPort", 8);
    public static final SaComponent TO_LID = LAYOUT.add("ToLID", 16);

    private LinkRecord() {}
  }

  /** Eight of a port's GUIDs. */
  public static final class GuidInfoRecord {
    public static final SaRecordLayout LAYOUT = new SaRecordLayout(0x30);
    public static final SaComponent LID = LAYOUT.add("LID", 16);
    public static final SaComponent BLOCK = LAYOUT.add("BlockNum", 8);
    public static final SaComponent FIRST_GUID =
        LAYOUT.reserve(8).reserve(32).addEach("GUID", 8, 64);

    private GuidInfoRecord() {}
  }

  /** A service that a port offers. The lease is in seconds. */
  public static final class ServiceRecord {
    public static final long INDEFINITE_LEASE = 0xFFFFFFFFL;

    public static final SaRecordLayout LAYOUT = new SaRecordLayout(0x31);
    public static final SaComponent SERVICE_ID = LAYOUT.add("ServiceID", 64);
    public static final SaComponent GID = LAYOUT.add("ServiceGID", 128);
    public static final SaComponent PKEY = LAYOUT.add("ServiceP_Key", 16);
    public static final SaComponent LEASE = LAYOUT.reserve(16).add("ServiceLease", 32);
    public static final SaComponent KEY = LAYOUT.add("ServiceKey", 128);
    public static final SaComponent NAME = LAYOUT.addText("ServiceName", 64);
    public static final SaComponent DATA_8 = LAYOUT.addEach("ServiceData8.", 16, 8);
    public static final SaComponent DATA_16 = LAYOUT.addEach("ServiceData16.", 8, 16);
    public static final SaComponent DATA_32 = LAYOUT.addEach("ServiceData32.", 4, 32);
    public static final SaComponent DATA_64 = LAYOUT.addEach("ServiceData64.", 2, 64);

    private ServiceRecord() {}
  }

  /** 32 of a port's P_Keys. */
  public static final class PKeyTableRecord {
    public static final SaRecordLayout LAYOUT = new SaRecordLayout(0x33);
    public static final SaComponent LID = LAYOUT.add("LID", 16);
    public static final SaComponent BLOCK = LAYOUT.add("BlockNum", 16);
    public static final SaComponent PORT_NUM = LAYOUT.add("PortNum", 8);
    public static final SaComponent TABLE = LAYOUT.reserve(24).add("P_KeyTable", 512);

    private PKeyTableRecord() {}
  }

  /** How to send from one port to another, or to a group. */
  public static final class PathRecord {
    public static final SaRecordLayout LAYOUT = new SaRecordLayout(0x35);
    public static final SaComponent SERVICE_ID_HIGH = LAYOUT.add("ServiceID8MSB", 8);
    public static final SaComponent SERVICE_ID_LOW = LAYOUT.add("ServiceID56LSB", 56);
    public static final SaComponent DGID = LAYOUT.add("DGID", 128);
    public static final SaComponent SGID = LAYOUT.add("SGID", 128);
    public static final SaComponent DLID = LAYOUT.add("DLID", 16);
    public static final SaComponent SLID = LAYOUT.add("SLID", 16);
    public static final SaComponent RAW_TRAFFIC = LAYOUT.add("RawTraffic", 1);
    public static final SaComponent FLOW_LABEL = LAYOUT.reserve(3).add("FlowLabel", 20);
    public static final SaComponent HOP_LIMIT = LAYOUT.add("HopLimit", 8);
    public static final SaComponent TCLASS = LAYOUT.add("TClass", 8);
    public static final SaComponent REVERSIBLE = LAYOUT.add("Reversible", 1);
    public static final SaComponent NUMB_PATH = LAYOUT.add("NumbPath", 7);
    public static final SaComponent PKEY = LAYOUT.add("P_Key", 16);
    public static final SaComponent QOS_CLASS = LAYOUT.add("QoSClass", 12);
    public static final SaComponent SL = LAYOUT.add("SL", 4);
    public static final SaComponent MTU_SELECTOR = LAYOUT.add("MTUSelector", 2);
    public static final SaComponent MTU = LAYOUT.add("MTU", 6);
    public static final SaComponent RATE_SELECTOR = LAYOUT.add("RateSelector", 2);
    public static final SaComponent RATE = LAYOUT.add("Rate", 6);
    public static final SaComponent LIFE_SELECTOR = LAYOUT.add("PacketLifeTimeSelector", 2);
    public static final SaComponent LIFE = LAYOUT.add("PacketLifeTime", 6);
    public static final SaComponent PREFERENCE = LAYOUT.add("Preference", 8);

    private PathRecord() {}
  }

  /** 32 entries of a VL arbitration table. */
  public static final class VlArbitrationRecord {
    public static final SaRecordLayout LAYOUT = new SaRecordLayout(0x36);
    public static final SaComponent LID = LAYOUT.add("LID", 16);
    public static final SaComponent PORT_NUM = LAYOUT.add("OutputPortNum", 8);
    public static final SaComponent BLOCK = LAYOUT.add("BlockNum", 8);
    public static final SaComponent TABLE = LAYOUT.reserve(32).add("VLArbitration", 512);

    private VlArbitrationRecord() {}
  }

  /** A multicast group, and one port's part in it. */
  public static final class McMemberRecord {
    // Bits of JOIN_STATE.

    public static final int FULL_MEMBER = 1;
    public static final int NON_MEMBER = 2;
    public static final int SEND_ONLY_FULL_MEMBER = 8;

    public static final SaRecordLayout LAYOUT = new SaRecordLayout(0x38);
    public static final SaComponent MGID = LAYOUT.add("MGID", 128);
    public static final SaComponent PORT_GID = LAYOUT.add("PortGID", 128);
    public static final SaComponent QKEY = LAYOUT.add("Q_Key", 32);
    public static final SaComponent MLID = LAYOUT.add("MLID", 16);
    public static final SaComponent MTU_SELECTOR = LAYOUT.add("MTUSelector", 2);
    public static final SaComponent MTU = LAYOUT.add("MTU", 6);
    public static final SaComponent TCLASS = LAYOUT.add("TClass", 8);
    public static final SaComponent PKEY = LAYOUT.add("P_Key", 16);
    public static final SaComponent RATE_SELECTOR = LAYOUT.add("RateSelector", 2);
    public static final SaComponent RATE = LAYOUT.add("Rate", 6);
    public static final SaComponent LIFE_SELECTOR = LAYOUT.add("PacketLifeTimeSelector", 2);
    public static final SaComponent LIFE = LAYOUT.add("PacketLifeTime", 6);
    public static final SaComponent SL = LAYOUT.add("SL", 4);
    public static final SaComponent FLOW_LABEL = LAYOUT.add("FlowLabel", 20);
    public static final SaComponent HOP_LIMIT = LAYOUT.add("HopLimit", 8);
    public static final SaComponent SCOPE = LAYOUT.add("Scope", 4);
    public static final SaComponent JOIN_STATE = LAYOUT.add("JoinState", 4);
    public static final SaComponent PROXY_JOIN = LAYOUT.add("ProxyJoin", 1);

    private McMemberRecord() {}
  }

  /** A request for paths between two sets of ports. Their GIDs follow it, sources first. */
  public static final class MultiPathRecord {
    public static final SaRecordLayout LAYOUT = new SaRecordLayout(0x3A);
    public static final SaComponent RAW_TRAFFIC = LAYOUT.add("RawTraffic", 1);
    public static final SaComponent FLOW_LABEL = LAYOUT.reserve(3).add("FlowLabel", 20);
    public static final SaComponent HOP_LIMIT = LAYOUT.add("HopLimit", 8);
    public static final SaComponent TCLASS = LAYOUT.add("TClass", 8);
    public static final SaComponent REVERSIBLE = LAYOUT.add("Reversible", 1);
    public static final SaComponent NUMB_PATH = LAYOUT.add("NumbPath", 7);
    public static final SaComponent PKEY = LAYOUT.add("P_Key", 16);
    public static final SaComponent QOS_CLASS = LAYOUT.add("QoSClass", 12);
    public static final SaComponent SL = LAYOUT.add("SL", 4);
    public static final SaComponent MTU_SELECTOR = LAYOUT.add("MTUSelector", 2);
    public static final SaComponent MTU = LAYOUT.add("MTU", 6);
    public static final SaComponent RATE_SELECTOR = LAYOUT.add("RateSelector", 2);
    public static final SaComponent RATE = LAYOUT.add("Rate", 6);
    public static final SaComponent LIFE_SELECTOR = LAYOUT.add("PacketLifeTimeSelector", 2);
    public static final SaComponent LIFE = LAYOUT.add("PacketLifeTime", 6);
    public static final SaComponent SERVICE_ID_HIGH = LAYOUT.add("ServiceID8MSB", 8);
    public static final SaComponent INDEPENDENCE = LAYOUT.add("IndependenceSelector", 2);
    public static final SaComponent SGID_COUNT = LAYOUT.reserve(6).add("SGIDCount", 8);
    public static final SaComponent DGID_COUNT = LAYOUT.add("DGIDCount", 8);
    public static final SaComponent SERVICE_ID_LOW = LAYOUT.add("ServiceID56LSB", 56);

    private MultiPathRecord() {}
  }

  /** A subscription, and whose it is. */
  public static final class InformInfoRecord {
    public static final SaRecordLayout LAYOUT = new SaRecordLayout(0xF3);
    public static final SaComponent SUBSCRIBER_GID = LAYOUT.add("SubscriberGID", 128);
    public static final SaComponent ENUM = LAYOUT.add("Enum", 16);
    public static final int INFORM_INFO =
        LAYOUT
            .reserve(48)
            .embed(
                InformInfo.LAYOUT.components().stream()
                    .filter(component -> component.kind() != SaComponent.Kind.RESERVED)
                    .map(SaComponent::field)
                    .toList());

    private InformInfoRecord() {}
  }
}
