package io.verbena.fabric.node;

import io.verbena.link.IbPort;
import io.verbena.link.InboundPacket;
import io.verbena.mad.MadAddress;
import io.verbena.packet.header.Bth;
import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.SmpFields;
import io.verbena.packet.mad.SmpFields.Notice;
import io.verbena.timer.Timers;
import io.verbena.verbs.AddressVector;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;

/**
 * Tells the subnet manager what has happened at a node, again and again until it represses the
 * trap.
 */
final class TrapSender {
  private static final long FIRST_WAIT_NANOS = TimeUnit.MILLISECONDS.toNanos(50);
  private static final long LONGEST_WAIT_NANOS = TimeUnit.SECONDS.toNanos(4);

  private final int nodeType;
  private final IbPort port;
  private final BiConsumer<MadAddress, Mad> smi;
  private final Timers.Timer timer;

  /** The latest of each trap number. */
  private final Map<Integer, Mad> pending = new TreeMap<>();

  private long transactionId;
  private long waitNanos;

  TrapSender(Timers timers, int nodeType, IbPort port, BiConsumer<MadAddress, Mad> smi) {
    this.nodeType = nodeType;
    this.port = port;
    this.smi = smi;
    timer = timers.create(this::send);
  }

  void linkStateChanged() {
    raise(Notice.LINK_STATE_CHANGED, Notice.URGENT, details().putShort((short) port.lid()));
  }

  void capabilitiesChanged(int mask) {
    raise(
        Notice.LOCAL_CHANGE,
        Notice.INFORMATIONAL,
        details().putShort(2, (short) port.lid()).putInt(6, mask));
  }

  void badManagementKey(Mad smp, int fromLid) {
    raise(
        Notice.BAD_M_KEY,
        Notice.SECURITY,
        details()
            .putShort(2, (short) fromLid)
            .put(6, (byte) smp.get(Mad.METHOD))
            .putShort(8, (short) smp.get(Mad.ATTRIBUTE_ID))
            .putInt(10, smp.get(Mad.ATTRIBUTE_MODIFIER))
            .putLong(14, smp.getLong(SmpFields.M_KEY)));
  }

  void badPartitionKey(InboundPacket inbound) {
    if (!pending.containsKey(Notice.BAD_P_KEY)) {
      Bth bth = inbound.packet().bth();
      raise(
          Notice.BAD_P_KEY,
          Notice.SECURITY,
          details()
              .putShort(2, (short) inbound.sourceLid())
              .putShort(4, (short) port.lid())
              .putInt(6, bth.pkey())
              .putInt(10, inbound.serviceLevel() << 28)
              .putInt(14, bth.destinationQp()));
    }
  }

  private static ByteBuffer details() {
    return ByteBuffer.allocate(Notice.DATA_DETAILS.bytes());
  }

  /** A subnet manager that has yet to come will see everything for itself. */
  private void raise(int number, int type, ByteBuffer details) {
    if (port.smLid() == 0) {
      return;
    }

    byte[] notice = Notice.generic(type, nodeType, number, port.lid());
    byte[] bytes = new byte[details.capacity()];
    details.get(0, bytes);
    Notice.DATA_DETAILS.set(notice, bytes);
    Mad trap =
        Mad.of(SmpFields.LID_ROUTED, SmpFields.CLASS_VERSION, SmpFields.METHOD_TRAP)
            .set(Mad.TRANSACTION_ID, ++transactionId)
            .set(Mad.ATTRIBUTE_ID, SmpFields.NOTICE)
            .set(SmpFields.DATA, notice);
    pending.put(number, trap);
    // Anyone can cause a security trap, so those do not hurry.
    if (type != Notice.SECURITY || !timer.isRunning()) {
      waitNanos = FIRST_WAIT_NANOS;
      timer.startIn(type == Notice.SECURITY ? FIRST_WAIT_NANOS : 0);
    }
  }

  private void send() {
    if (pending.isEmpty() || port.smLid() == 0) {
      return;
    }
    MadAddress sm = new MadAddress(port.route(AddressVector.toLid(port.smLid())), 0, 0xFFFF);
    pending.values().forEach(trap -> smi.accept(sm, trap.copy()));
    timer.startIn(waitNanos);
    waitNanos = Math.min(2 * waitNanos, LONGEST_WAIT_NANOS);
  }

  void repress(Mad repress) {
    pending
        .values()
        .removeIf(trap -> trap.getLong(Mad.TRANSACTION_ID) == repress.getLong(Mad.TRANSACTION_ID));
  }
}
