package io.verbena.sm.sweep;

import io.verbena.packet.mad.SmpFields;
import io.verbena.packet.mad.SmpFields.NodeInfo;
import io.verbena.packet.mad.SmpFields.SwitchInfo;
import io.verbena.sm.settings.Partition;
import io.verbena.sm.settings.SmSetting;
import io.verbena.sm.settings.SmSetting.Enforcement;
import io.verbena.sm.smp.SmpReply;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** Sets the P_Key tables of end ports, and of the switch ports that guard them. */
record PKeyTableWriter(ProgrammingPass pass) {
  private static final int PER_BLOCK = 32;
  private static final int BASE = 0x7FFF;

  void program() {
    for (KnownPort port : pass.ports()) {
      if (port.isEndPort() && port.pkeys == null) {
        read(port);
      }
    }
    pass.smps().await();
    for (KnownPort port : pass.ports()) {
      if (port.pkeysConfigured) {
        continue;
      }
      if (!port.isEndPort()) {
        programSwitchPort(port);
      } else if (port.pkeys != null) {
        boolean keep = pass.configuration().get(SmSetting.KEEP_PKEY_INDEXES);
        write(port, place(wanted(port), keep ? port.pkeys : new char[0], capacity(port)));
      }
    }
    pass.smps().await();
  }

  /**
   * The table that holds as many of the wanted keys as fit. A key that the table has keeps its
   * index, because queue pairs name their partitions by index.
   */
  static char[] place(int[] wanted, char[] old, int capacity) {
    char[] table = new char[capacity];
    int[] left = Arrays.copyOf(wanted, Math.min(wanted.length, capacity));
    // The first key belongs at index 0. OpenSM may leave that empty, and then nothing need move.
    if (left.length > 0 && (old.length == 0 || old[0] != 0 || (left[0] & BASE) != BASE)) {
      table[0] = (char) left[0];
      left[0] = 0;
    }
    for (int mask : new int[] {0xFFFF, BASE}) {
      for (int k = 0; k < left.length; k++) {
        for (int i = 0; left[k] != 0 && i < Math.min(old.length, capacity); i++) {
          if (table[i] == 0 && (old[i] & mask) == (left[k] & mask)) {
            table[i] = (char) left[k];
            left[k] = 0;
          }
        }
      }
    }
    int free = 0;
    for (int key : left) {
      while (key != 0 && table[free] != 0) {
        free++;
      }
      if (key != 0) {
        table[free] = (char) key;
      }
    }
    return trim(table);
  }

  private int[] wanted(KnownPort end) {
    boolean self = end.equals(pass.fabric().local());
    boolean allowBoth = pass.configuration().get(SmSetting.ALLOW_BOTH_PKEYS);
    int[] keys = pass.configuration().partitions().pKeys(end.guid, end.node.type, self, allowBoth);
    if (keys.length > capacity(end)) {
      pass.shortfalls()
          .add("%s has room for %d of its %d P_Keys.".formatted(end, capacity(end), keys.length));
    }
    return keys;
  }

  private void programSwitchPort(KnownPort port) {
    KnownPort host = port.peer;
    Enforcement enforcement = pass.configuration().get(SmSetting.PART_ENFORCE);
    boolean enforces =
        host != null
            && !host.node.isSwitch()
            && enforcement != Enforcement.OFF
            && !pass.configuration().get(SmSetting.NO_PARTITION_ENFORCEMENT)
            && capacity(port) > 0
            && port.node.get(SwitchInfo.INBOUND_ENFORCEMENT_CAP)
                    + port.node.get(SwitchInfo.OUTBOUND_ENFORCEMENT_CAP)
                > 0;
    int[] keys = host != null && enforces ? admitted(wanted(host)) : new int[0];
    if (enforces && keys.length > capacity(port)) {
      pass.shortfalls()
          .add(
              "%s has room for %d of its host's %d P_Keys, and so enforces none."
                  .formatted(port, capacity(port), keys.length));
      enforces = false;
    }
    port.configured &= enforces == port.enforces;
    port.enforces = enforces;
    if (enforces) {
      write(port, place(keys, port.pkeys == null ? new char[0] : port.pkeys, capacity(port)));
    } else {
      port.pkeys = null;
      port.pkeysConfigured = true;
    }
  }

  /** A full key admits the limited one too. */
  private static int[] admitted(int[] keys) {
    return IntStream.of(keys)
        .filter(
            key ->
                key > BASE
                    || IntStream.of(keys)
                        .noneMatch(other -> other == (key | Partition.FULL_MEMBER_BIT)))
        .toArray();
  }

  private static int capacity(KnownPort port) {
    return port.isEndPort()
        ? NodeInfo.PARTITION_CAP.get(port.node.nodeInfo)
        : port.node.get(SwitchInfo.PARTITION_ENFORCEMENT_CAP);
  }

  private static int blocks(KnownPort port) {
    return Math.ceilDiv(capacity(port), PER_BLOCK);
  }

  private static int modifier(KnownPort port, int block) {
    return port.node.isSwitch() ? port.number << 16 | block : block;
  }

  private void read(KnownPort port) {
    char[] table = new char[blocks(port) * PER_BLOCK];
    int[] missing = {blocks(port)};
    if (table.length == 0) {
      port.pkeys = table;
    }
    for (int block = 0; block < blocks(port); block++) {
      int first = block * PER_BLOCK;
      Consumer<SmpReply> then =
          reply -> {
            if (pass.check(reply, port, "its P_Key table")) {
              ByteBuffer.wrap(reply.data()).asCharBuffer().get(table, first, PER_BLOCK);
              if (--missing[0] == 0) {
                port.pkeys = trim(Arrays.copyOf(table, capacity(port)));
              }
            }
          };
      pass.smps().get(port.agent, SmpFields.PKEY_TABLE, modifier(port, block), then);
    }
  }

  private void write(KnownPort port, char[] table) {
    char[] old = port.pkeys;
    port.pkeys = table;
    port.pkeysConfigured = true;
    for (int block = 0; block < blocks(port); block++) {
      byte[] data = block(table, block);
      if (old == null || !Arrays.equals(data, block(old, block))) {
        pass.set(port, SmpFields.PKEY_TABLE, modifier(port, block), data, port::forgetPkeys);
      }
    }
  }

  private static byte[] block(char[] table, int block) {
    ByteBuffer data = ByteBuffer.allocate(SmpFields.DATA_LENGTH);
    for (int i = block * PER_BLOCK; i < table.length && data.hasRemaining(); i++) {
      data.putChar(table[i]);
    }
    return data.array();
  }

  private static char[] trim(char[] table) {
    int length = table.length;
    while (length > 0 && (table[length - 1] & BASE) == 0) {
      length--;
    }
    return Arrays.copyOf(table, length);
  }
}
