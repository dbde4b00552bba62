package io.verbena.nic.backend;

import static io.verbena.nic.abi.IbvConstants.IBV_TRANSPORT_IB;
import static io.verbena.nic.abi.RdmaLibrary.VERBS;

import io.verbena.linux.Struct.Member;
import io.verbena.nic.abi.CallResult;
import io.verbena.nic.abi.IbvDeviceList;
import io.verbena.nic.abi.IbvStructs;
import io.verbena.nic.abi.IbvStructs.DeviceAttr;
import io.verbena.spi.VerbsErrors;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** An open {@code struct ibv_context}, and what its device says of itself. */
final class CardContext implements AutoCloseable {
  private static final long IS_EXTENDED = -1;

  final String name;
  final long context;
  private final MemorySegment attributes =
      Arena.ofAuto().allocate(DeviceAttr.STRUCT.size(), Long.BYTES);
  private boolean closed;

  CardContext(IbvDeviceList list, String name) {
    long device = list.find(name);
    if (IbvStructs.Device.TRANSPORT_TYPE.getInt(device) != IBV_TRANSPORT_IB) {
      throw VerbsErrors.unsupported(name + " is neither InfiniBand nor RoCE, which Verbena needs.");
    }
    this.name = name;
    context = VERBS.call("ibv_open_device", device).pointer("open " + name);
    int error = VERBS.call("ibv_query_device", context, attributes.address()).error();
    if (error != 0) {
      close();
      throw CallResult.refusal("query " + name, error);
    }
  }

  long get(Member attribute) {
    return attribute.get(attributes.address());
  }

  boolean has(int capability) {
    return (get(DeviceAttr.DEVICE_CAP_FLAGS) & capability) != 0;
  }

  int ports() {
    return (int) get(DeviceAttr.PHYS_PORT_CNT);
  }

  String model() {
    return "vendor 0x%04x, part %d, firmware %s"
        .formatted(
            get(DeviceAttr.VENDOR_ID),
            get(DeviceAttr.VENDOR_PART_ID),
            DeviceAttr.FW_VER.getString(attributes.address()));
  }

  /** Finds a verb that libibverbs does not export, but points to. */
  MemorySegment verb(Member member) {
    return member.getFunction(context);
  }

  /** Finds a newer verb, which an old provider has no room for. */
  MemorySegment extendedVerb(Member member) {
    boolean present =
        IbvStructs.Context.ABI_COMPAT.get(context) == IS_EXTENDED
            && IbvStructs.ExtendedContext.SIZE.get(context)
                >= IbvStructs.Context.STRUCT.size() - member.offset();
    return present ? verb(member) : MemorySegment.NULL;
  }

  /** Calls a newer verb. An old provider's lack of it is refused as unsupported. */
  CallResult callExtended(Member verb, long... arguments) {
    return CallResult.of(extendedVerb(verb), arguments);
  }

  /** Runs a query, unless the card is closed. */
  synchronized void ifOpen(Runnable query) {
    if (!closed) {
      query.run();
    }
  }

  @Override
  public synchronized void close() {
    if (!closed) {
      closed = true;
      VERBS.call("ibv_close_device", context);
    }
  }
}
