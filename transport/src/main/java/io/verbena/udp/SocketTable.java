package io.verbena.udp;

import java.util.Arrays;
import java.util.List;

/** A device's sockets, by GID index. The first engine changes it, and any engine reads it. */
final class SocketTable {
  /** An address vector has 8 bits for the index. */
  static final int MOST = 256;

  /** A socket, and the traffic of its address. Only a device with one loop counts exactly. */
  static final class Row {
    final RoceSocket socket;
    long packetsSent;
    long bytesSent;
    long packetsReceived;
    long bytesReceived;

    private Row(RoceSocket socket) {
      this.socket = socket;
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
