package io.verbena.shim.adapter;

import io.verbena.device.Host;
import io.verbena.device.Quota;
import io.verbena.engine.Limits;
import io.verbena.shim.abi.Codes;
import io.verbena.shim.abi.Uverbs;
import io.verbena.shim.abi.Values;
import io.verbena.shim.os.Watcher;
import io.verbena.shim.ring.CopyBudget;
import io.verbena.verbs.Counter;
import io.verbena.verbs.Limit;
import io.verbena.verbs.Mtu;
import java.util.EnumMap;
import java.util.Map;

/** A device, and what all its files share. */
public final class Adapter {
  public static final String NAME = "rxe0";
  public static final int MAX_ADDRESS_HANDLES = 1 << 20;

  /** Each takes address space, and a JVM that has none left crashes. */
  public static final int MAX_OPEN_FILES = 4096;

  private static final int QDR = 4;

  private final Host host;
  private final LinkLayer link;
  private final Watcher watcher;
  private final CopyBudget copies;
  private final Quota openFiles;
  private final Map<Limit, Quota> quotas = new EnumMap<>(Limit.class);
  private final Quota addressHandles = new Quota("address handles", MAX_ADDRESS_HANDLES);

  /** The last three are the process's, which its other adapters share. */
  public Adapter(Host host, LinkLayer link, Watcher watcher, CopyBudget copies, Quota openFiles) {
    this.host = host;
    this.link = link;
    this.watcher = watcher;
    this.copies = copies;
    this.openFiles = openFiles;
  }

  public Host host() {
    return host;
  }

  public LinkLayer link() {
    return link;
  }

  public Watcher watcher() {
    return watcher;
  }

  public Quota quota(Limit limit) {
    return quotas.computeIfAbsent(limit, Quota::new);
  }

  public Quota addressHandles() {
    return addressHandles;
  }

  public Quota openFiles() {
    return openFiles;
  }

  public CopyBudget copies() {
    return copies;
  }

  public long counter(Counter counter) {
    return host.device().counter(counter);
  }

  /** The port, as ibv_query_port gives it. */
  public Values port() {
    return link.describePort(
        Uverbs.QUERY_PORT_RESP
            .create()
            .set("state", Codes.of(host.port().state()))
            .set("max_msg_sz", Limits.MESSAGE_BYTES)
            .set("bad_pkey_cntr", counter(Counter.DROPPED_BAD_PKEY))
            .set("qkey_viol_cntr", counter(Counter.DROPPED_BAD_QKEY))
            .set("pkey_tbl_len", host.port().pkeys().size())
            .set("max_mtu", Codes.of(Mtu.MTU_4096))
            .set("active_mtu", Codes.of(host.port().activeMtu()))
            .set("active_speed", QDR));
  }
}
