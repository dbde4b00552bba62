package io.verbena.sm.sweep;

import io.verbena.packet.mad.SmpFields;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Map;

/** Sends ports the alias GUIDs that the SA has given them. */
final class GuidTableWriter {
  private static final int PER_BLOCK = 8;

  private GuidTableWriter() {}

  /** The tables are whole blocks, by port GUID. */
  static void program(ProgrammingPass pass, Map<Long, long[]> tables) {
    tables.forEach(
        (guid, table) -> {
          KnownPort port = pass.fabric().endPort(guid);
          if (port != null) {
            write(pass, port, table);
          }
        });
    pass.smps().await();
  }

  private static void write(ProgrammingPass pass, KnownPort port, long[] table) {
    long[] old = port.guids;
    port.guids = table;
    for (int first = 0; first < table.length; first += PER_BLOCK) {
      int end = first + PER_BLOCK;
      if (old == null || old.length < end || !Arrays.equals(old, first, end, table, first, end)) {
        ByteBuffer data = ByteBuffer.allocate(SmpFields.DATA_LENGTH);
        data.asLongBuffer().put(table, first, PER_BLOCK);
        pass.set(
            port, SmpFields.GUID_INFO, first / PER_BLOCK, data.array(), () -> port.guids = null);
      }
    }
  }
}
