package io.verbena.udp;

import io.verbena.verbs.Gid;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;

/** A device's sockets, by GID index. The first engine changes it, and any engine reads it. */
final class SocketTable {
  /** An address vector has 8 bits for the index. */
  static final int MOST = 256;

  /** A socket, and the traffic of its address. */
  static final class Row {
    final RoceSocket socket;
    final Gid gid;
    final LongAdder packetsSent = new LongAdder();
    final LongAdder bytesSent = new LongAdder();
    final LongAdder packetsReceived = new LongAdder();
    final LongAdder bytesReceived = new LongAdder();

    private Row(RoceSocket socket) {
      this.socket = socket;
      gid = socket.address().gid();
    }

    void countSent(long packets, long bytes) {
      packetsSent.add(packets);
      bytesSent.add(bytes);
    }

    void countReceived(long packets, long bytes) {
      packetsReceived.add(packets);
      bytesReceived.add(bytes);
    }
  }

  private volatile Row[] rows = {};

  Row row(int gidIndex) {
    return rows[gidIndex];
  }

  int size() {
    return rows.length;
  }

  List<RoceSocket> sockets() {
    return Arrays.stream(rows).map(row -> row.socket).toList();
  }

  /** Adds a socket at the end, or in place of another. */
  void put(int gidIndex, RoceSocket socket) {
    Row[] changed = Arrays.copyOf(rows, Math.max(rows.length, gidIndex + 1));
    changed[gidIndex] = new Row(socket);
    rows = changed;
  }
}
