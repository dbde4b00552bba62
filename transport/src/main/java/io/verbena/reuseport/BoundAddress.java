package io.verbena.reuseport;

import io.verbena.host.HostLink;
import io.verbena.link.LocalAddress;
import io.verbena.verbs.Gid;
import java.nio.ByteBuffer;

/** What the sockets of one SO_REUSEPORT group have in common. Only a link-local one has a scope. */
record BoundAddress(Gid gid, int scope) {
  static BoundAddress of(LocalAddress entry) {
    return new BoundAddress(
        entry.gid(), HostLink.needsScope(entry.address()) ? entry.interfaceIndex() : 0);
  }

  static BoundAddress read(ByteBuffer in) {
    return new BoundAddress(new Gid(in.getLong(), in.getLong()), in.getInt());
  }

  void write(ByteBuffer out) {
    out.putLong(gid.high()).putLong(gid.low()).putInt(scope);
  }
}
