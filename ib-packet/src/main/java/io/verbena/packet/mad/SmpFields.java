package io.verbena.packet.mad;

/**
 * Subnet management packets. The fields of this class count from the start of the MAD; those of
 * each attribute count from the start of the attribute, because SA records embed them too.
 */
public final class SmpFields {
  public static final int LID_ROUTED = 0x01;
  public static final int DIRECTED_ROUTE = 0x81;
  public static final int CLASS_VERSION = 1;
  public static final int METHOD_TRAP = 0x05;

  public static final int PERMISSIVE_LID = 0xFFFF;
  public static final int MAX_UNICAST_LID = 0xBFFF;
  public static final int FIRST_MULTICAST_LID = 0xC000;
  public static final int MAX_HOPS = 63;

  public static final int DATA_OFFSET = 64;
  public static final int DATA_LENGTH = 64;

  // Attribute IDs.

  public static final int NOTICE = 0x02;
  public static final int NODE_DESCRIPTION = 0x10;
  public static final int NODE_INFO = 0x11;
  public static final int SWITCH_INFO = 0x12;
  public static final int GUID_INFO = 0x14;
  public static final int PORT_INFO = 0x15;
  public static final int PKEY_TABLE = 0x16;
  public static final int SL_TO_VL_TABLE = 0x17;
  public static final int VL_ARBITRATION_TABLE = 0x18;
  public static final int LINEAR_FORWARDING_TABLE = 0x19;
  public static final int MULTICAST_FORWARDING_TABLE = 0x1B;
  public static final int SM_INFO = 0x20;

  private static final MadLayout SMP = new MadLayout("SMP", 0);
  public static final MadField M_KEY = SMP.bytes("M_Key", 24, 8);
  public static final MadField DATA = SMP.bytes("Data", DATA_OFFSET, DATA_LENGTH);

  // A directed-route SMP has these as well. Byte 0 of each path is unused.

  public static final MadField RETURNING = SMP.bits("D", 4, 0, 1);
  public static final MadField STATUS = SMP.bits("Status", 4, 1, 15);
  public static final MadField HOP_POINTER = SMP.bytes("HopPointer", 6, 1);
  public static final MadField HOP_COUNT = SMP.bytes("HopCount", 7, 1);
  public static final MadField DR_SLID = SMP.bytes("DrSLID", 32, 2);
  public static final MadField DR_DLID = SMP.bytes("DrDLID", 34, 2);
  public static final MadField INITIAL_PATH = SMP.bytes("InitialPath", 128, 64);
  public static final MadField RETURN_PATH = SMP.bytes("ReturnPath", 192, 64);

  private SmpFields() {}

  /** What a node is, and the port by which the SMP came in. */
  public static final class NodeInfo {
    public static final int LENGTH = 40;

    // Values of NODE_TYPE.

    public static final int CHANNEL_ADAPTER = 1;
    public static final int SWITCH = 2;
    public static final int ROUTER = 3;

    public static final MadLayout LAYOUT = new MadLayout("NodeInfo", 0);
    public static final MadField BASE_VERSION = LAYOUT.bytes("BaseVersion", 0, 1);
    public static final MadField CLASS_VERSION = LAYOUT.bytes("ClassVersion", 1, 1);
    public static final MadField NODE_TYPE = LAYOUT.bytes("NodeType", 2, 1);
    public static final MadField NUM_PORTS = LAYOUT.bytes("NumPorts", 3, 1);
    public static final MadField SYSTEM_IMAGE_GUID = LAYOUT.bytes("SystemImageGUID", 4, 8);
    public static final MadField NODE_GUID = LAYOUT.bytes("NodeGUID", 12, 8);
    public static final MadField PORT_GUID = LAYOUT.bytes("PortGUID", 20, 8);
    public static final MadField PARTITION_CAP = LAYOUT.bytes("PartitionCap", 28, 2);
    public static final MadField DEVICE_ID = LAYOUT.bytes("DeviceID", 30, 2);
    public static final MadField REVISION = LAYOUT.bytes("Revision", 32, 4);
    public static final MadField LOCAL_PORT_NUM = LAYOUT.bytes("LocalPortNum", 36, 1);
    public static final MadField VENDOR_ID = LAYOUT.bytes("VendorID", 37, 3);

    private NodeInfo() {}
  }

  /** A switch's table sizes and settings. */
  public static final class SwitchInfo {
    public static final int LENGTH = 20;

    public static final MadLayout LAYOUT = new MadLayout("SwitchInfo", 0);
    public static final MadField LINEAR_FDB_CAP = LAYOUT.bytes("LinearFDBCap", 0, 2);
    public static final MadField RANDOM_FDB_CAP = LAYOUT.bytes("RandomFDBCap", 2, 2);
    public static final MadField MULTICAST_FDB_CAP = LAYOUT.bytes("MulticastFDBCap", 4, 2);
    public static final MadField LINEAR_FDB_TOP = LAYOUT.bytes("LinearFDBTop", 6, 2);
    public static final MadField DEFAULT_PORT = LAYOUT.bytes("DefaultPort", 8, 1);
    public static final MadField DEFAULT_MULTICAST_PRIMARY_PORT =
        LAYOUT.bytes("DefaultMulticastPrimaryPort", 9, 1);
    public static final MadField DEFAULT_MULTICAST_NOT_PRIMARY_PORT =
        LAYOUT.bytes("DefaultMulticastNotPrimaryPort", 10, 1);
    public static final MadField LIFE_TIME_VALUE = LAYOUT.bits("LifeTimeValue", 11, 0, 5);

    /** Set by the switch when a link comes or goes. Writing 1 clears it. */
    public static final MadField PORT_STATE_CHANGE = LAYOUT.bits("PortStateChange", 11, 5, 1);

    public static final MadField OPTIMIZED_SL_TO_VL =
        LAYOUT.bits("OptimizedSLtoVLMappingProgramming", 11, 6, 2);
    public static final MadField LIDS_PER_PORT = LAYOUT.bytes("LIDsPerPort", 12, 2);
    public static final MadField PARTITION_ENFORCEMENT_CAP =
        LAYOUT.bytes("PartitionEnforcementCap", 14, 2);
    public static final MadField INBOUND_ENFORCEMENT_CAP =
        LAYOUT.bits("InboundEnforcementCap", 16, 0, 1);
    public static final MadField OUTBOUND_ENFORCEMENT_CAP =
        LAYOUT.bits("OutboundEnforcementCap", 16, 1, 1);
    public static final MadField RAW_INBOUND_CAP = LAYOUT.bits("FilterRawInboundCap", 16, 2, 1);
    public static final MadField RAW_OUTBOUND_CAP = LAYOUT.bits("FilterRawOutboundCap", 16, 3, 1);
    public static final MadField ENHANCED_PORT_0 = LAYOUT.bits("EnhancedPort0", 16, 4, 1);
    public static final MadField MULTICAST_FDB_TOP = LAYOUT.bytes("MulticastFDBTop", 18, 2);

    private SwitchInfo() {}
  }

  /** A port's addresses, state and link. The modifier is the port's number. */
  public static final class PortInfo {
    public static final int LENGTH = 64;

    /** The bit of the modifier by which an SM says that it knows FDR and faster speeds. */
    public static final int SM_SUPPORTS_EXTENDED_SPEEDS = 1 << 31;

    // Values of PORT_STATE. In a Set, 0 leaves the state as it is.

    public static final int DOWN = 1;
    public static final int INIT = 2;
    public static final int ARMED = 3;
    public static final int ACTIVE = 4;

    // Bits of CAPABILITY_MASK. A switch keeps both masks on port 0 only.

    public static final int IS_SM = 1 << 1;
    public static final int IS_SL_MAPPING_SUPPORTED = 1 << 6;
    public static final int IS_EXTENDED_SPEEDS_SUPPORTED = 1 << 14;
    public static final int IS_CAPABILITY_MASK_2_SUPPORTED = 1 << 15;
    public static final int IS_CLIENT_REREGISTRATION_SUPPORTED = 1 << 25;
    public static final int IS_MULTICAST_FDB_TOP_SUPPORTED = 1 << 30;

    /** A bit of CAPABILITY_MASK_2: the fields that hold XDR are valid. */
    public static final int IS_EXTENDED_SPEEDS_2_SUPPORTED = 1 << 11;

    public static final MadLayout LAYOUT = new MadLayout("PortInfo", 0);
    public static final MadField M_KEY = LAYOUT.bytes("M_Key", 0, 8);
    public static final MadField GID_PREFIX = LAYOUT.bytes("GIDPrefix", 8, 8);
    public static final MadField LID = LAYOUT.bytes("LID", 16, 2);
    public static final MadField MASTER_SM_LID = LAYOUT.bytes("MasterSMLID", 18, 2);
    public static final MadField CAPABILITY_MASK = LAYOUT.bytes("CapabilityMask", 20, 4);
    public static final MadField DIAG_CODE = LAYOUT.bytes("DiagCode", 24, 2);
    public static final MadField M_KEY_LEASE_PERIOD = LAYOUT.bytes("M_KeyLeasePeriod", 26, 2);
    public static final MadField LOCAL_PORT_NUM = LAYOUT.bytes("LocalPortNum", 28, 1);
    public static final MadField LINK_WIDTH_ENABLED = LAYOUT.bytes("LinkWidthEnabled", 29, 1);
    public static final MadField LINK_WIDTH_SUPPORTED = LAYOUT.bytes("LinkWidthSupported", 30, 1);
    public static final MadField LINK_WIDTH_ACTIVE = LAYOUT.bytes("LinkWidthActive", 31, 1);
    public static final MadField LINK_SPEED_SUPPORTED = LAYOUT.bits("LinkSpeedSupported", 32, 0, 4);
    public static final MadField PORT_STATE = LAYOUT.bits("PortState", 32, 4, 4);
    public static final MadField PHYSICAL_STATE = LAYOUT.bits("PortPhysicalState", 33, 0, 4);
    public static final MadField LINK_DOWN_DEFAULT_STATE =
        LAYOUT.bits("LinkDownDefaultState", 33, 4, 4);
    public static final MadField M_KEY_PROTECT_BITS = LAYOUT.bits("M_KeyProtectBits", 34, 0, 2);
    public static final MadField LMC = LAYOUT.bits("LMC", 34, 5, 3);
    public static final MadField LINK_SPEED_ACTIVE = LAYOUT.bits("LinkSpeedActive", 35, 0, 4);
    public static final MadField LINK_SPEED_ENABLED = LAYOUT.bits("LinkSpeedEnabled", 35, 4, 4);
    public static final MadField NEIGHBOR_MTU = LAYOUT.bits("NeighborMTU", 36, 0, 4);
    public static final MadField MASTER_SM_SL = LAYOUT.bits("MasterSMSL", 36, 4, 4);
    public static final MadField VL_CAP = LAYOUT.bits("VLCap", 37, 0, 4);
    public static final MadField INIT_TYPE = LAYOUT.bits("InitType", 37, 4, 4);
    public static final MadField VL_HIGH_LIMIT = LAYOUT.bytes("VLHighLimit", 38, 1);
    public static final MadField VL_ARBITRATION_HIGH_CAP =
        LAYOUT.bytes("VLArbitrationHighCap", 39, 1);
    public static final MadField VL_ARBITRATION_LOW_CAP =
        LAYOUT.bytes("VLArbitrationLowCap", 40, 1);
    public static final MadField INIT_TYPE_REPLY = LAYOUT.bits("InitTypeReply", 41, 0, 4);
    public static final MadField MTU_CAP = LAYOUT.bits("MTUCap", 41, 4, 4);
    public static final MadField VL_STALL_COUNT = LAYOUT.bits("VLStallCount", 42, 0, 3);
    public static final MadField HOQ_LIFE = LAYOUT.bits("HOQLife", 42, 3, 5);
    public static final MadField OPERATIONAL_VLS = LAYOUT.bits("OperationalVLs", 43, 0, 4);
    public static final MadField PARTITION_ENFORCEMENT_INBOUND =
        LAYOUT.bits("PartitionEnforcementInbound", 43, 4, 1);
    public static final MadField PARTITION_ENFORCEMENT_OUTBOUND =
        LAYOUT.bits("PartitionEnforcementOutbound", 43, 5, 1);
    public static final MadField FILTER_RAW_INBOUND = LAYOUT.bits("FilterRawInbound", 43, 6, 1);
    public static final MadField FILTER_RAW_OUTBOUND = LAYOUT.bits("FilterRawOutbound", 43, 7, 1);
    public static final MadField M_KEY_VIOLATIONS = LAYOUT.bytes("M_KeyViolations", 44, 2);
    public static final MadField P_KEY_VIOLATIONS = LAYOUT.bytes("P_KeyViolations", 46, 2);
    public static final MadField Q_KEY_VIOLATIONS = LAYOUT.bytes("Q_KeyViolations", 48, 2);
    public static final MadField GUID_CAP = LAYOUT.bytes("GUIDCap", 50, 1);
    public static final MadField CLIENT_REREGISTER = LAYOUT.bits("ClientReregister", 51, 0, 1);
    public static final MadField SUBNET_TIMEOUT = LAYOUT.bits("SubnetTimeOut", 51, 3, 5);
    public static final MadField RESP_TIME_VALUE = LAYOUT.bits("RespTimeValue", 52, 3, 5);
    public static final MadField LOCAL_PHY_ERRORS = LAYOUT.bits("LocalPhyErrors", 53, 0, 4);
    public static final MadField OVERRUN_ERRORS = LAYOUT.bits("OverrunErrors", 53, 4, 4);
    public static final MadField MAX_CREDIT_HINT = LAYOUT.bytes("MaxCreditHint", 54, 2);
    public static final MadField LINK_SPEED_EXT_ACTIVE_2 =
        LAYOUT.bits("LinkSpeedExtActive2", 56, 1, 2);
    public static final MadField LINK_SPEED_EXT_SUPPORTED_2 =
        LAYOUT.bits("LinkSpeedExtSupported2", 56, 3, 2);
    public static final MadField LINK_SPEED_EXT_ENABLED_2 =
        LAYOUT.bits("LinkSpeedExtEnabled2", 56, 5, 3);
    public static final MadField LINK_ROUND_TRIP_LATENCY =
        LAYOUT.bytes("LinkRoundTripLatency", 57, 3);
    public static final MadField CAPABILITY_MASK_2 = LAYOUT.bytes("CapabilityMask2", 60, 2);
    public static final MadField LINK_SPEED_EXT_ACTIVE =
        LAYOUT.bits("LinkSpeedExtActive", 62, 0, 4);
    public static final MadField LINK_SPEED_EXT_SUPPORTED =
        LAYOUT.bits("LinkSpeedExtSupported", 62, 4, 4);
    public static final MadField LINK_SPEED_EXT_ENABLED =
        LAYOUT.bits("LinkSpeedExtEnabled", 63, 3, 5);

    private PortInfo() {}
  }

  /** What subnet managers tell each other. The modifier of a Set is a command. */
  public static final class SmInfo {
    public static final int LENGTH = 21;

    public static final MadLayout LAYOUT = new MadLayout("SMInfo", 0);
    public static final MadField GUID = LAYOUT.bytes("GUID", 0, 8);
    public static final MadField SM_KEY = LAYOUT.bytes("SM_Key", 8, 8);
    public static final MadField ACT_COUNT = LAYOUT.bytes("ActCount", 16, 4);
    public static final MadField PRIORITY = LAYOUT.bits("Priority", 20, 0, 4);
    public static final MadField SM_STATE = LAYOUT.bits("SMState", 20, 4, 4);

    private SmInfo() {}
  }

  /** The body of a trap. In a Report, the issuer's GID follows these 64 bytes. */
  public static final class Notice {
    // Values of TYPE.
    public static final int URGENT = 1;
    public static final int SECURITY = 2;
    public static final int SUBNET_MANAGEMENT = 3;
    public static final int INFORMATIONAL = 4;

    // Values of TRAP_NUMBER.

    public static final int LINK_STATE_CHANGED = 128;
    public static final int LINK_INTEGRITY = 129;
    public static final int BUFFER_OVERRUN = 130;
    public static final int FLOW_CONTROL_TIMEOUT = 131;
    public static final int LOCAL_CHANGE = 144;
    public static final int BAD_M_KEY = 256;
    public static final int BAD_P_KEY = 257;
    public static final int BAD_Q_KEY = 258;
    public static final int BAD_P_KEY_AT_SWITCH = 259;

    public static final MadLayout LAYOUT = new MadLayout("Notice", 0);
    public static final MadField IS_GENERIC = LAYOUT.bits("IsGeneric", 0, 0, 1);
    public static final MadField TYPE = LAYOUT.bits("Type", 0, 1, 7);
    public static final MadField PRODUCER_TYPE = LAYOUT.bytes("ProducerType", 1, 3);
    public static final MadField TRAP_NUMBER = LAYOUT.bytes("TrapNumber", 4, 2);
    public static final MadField ISSUER_LID = LAYOUT.bytes("IssuerLID", 6, 2);
    public static final MadField DATA_DETAILS = LAYOUT.bytes("DataDetails", 10, 54);

    private Notice() {}

    /** A generic notice whose details are still zero. */
    public static byte[] generic(int type, int producerType, int trapNumber, int issuerLid) {
      byte[] notice = new byte[DATA_LENGTH];
      IS_GENERIC.set(notice, 1);
      TYPE.set(notice, type);
      PRODUCER_TYPE.set(notice, producerType);
      TRAP_NUMBER.set(notice, trapNumber);
      ISSUER_LID.set(notice, issuerLid);
      return notice;
    }
  }
}
