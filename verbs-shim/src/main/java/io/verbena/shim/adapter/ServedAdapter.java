package io.verbena.shim.adapter;

import io.verbena.device.SoftDevice;
import io.verbena.link.UverbsCodes;
import io.verbena.linux.StructValue;
import io.verbena.resource.DeviceLimits;
import io.verbena.resource.Quota;
import io.verbena.shim.abi.UverbsAbi;
import io.verbena.shim.os.EpollSet;
import io.verbena.verbs.Counter;
import io.verbena.verbs.Mtu;

/** A device, and what all its files share. */
public final class ServedAdapter {
  public static final String NAME = "rxe0";
  public static final int MAX_ADDRESS_HANDLES = 1 << 20;

  /** Each takes address space, and a JVM that has none left crashes. */
  public static final int MAX_OPEN_FILES = 4096;

  private static final int QDR = 4;

  private final SoftDevice device;
  private final LinkLayer link;
  private final EpollSet watcher;
  private final Quota openFiles;

  private final Quota addressHandles = new Quota("address handles", MAX_ADDRESS_HANDLES);

  /** The last two are the process's, which its other adapters share. */
  public ServedAdapter(SoftDevice device, LinkLayer link, EpollSet watcher, Quota openFiles) {
    this.device = device;
    this.link = link;
    this.watcher = watcher;
    this.openFiles = openFiles;
  }

  public SoftDevice device() {
    return device;
  }

  public LinkLayer link() {
    return link;
  }

  public EpollSet watcher() {
    return watcher;
  }

  public Quota addressHandles() {
    return addressHandles;
  }

  public Quota openFiles() {
    return openFiles;
  }

  public long counter(Counter counter) {
    return device.counter(counter);
  }

  /** The port, as ibv_query_port gives it. */
  public StructValue port() {
    return link.describePort(
        UverbsAbi.QUERY_PORT_RESP
            .create()
            .set("state", UverbsCodes.of(device.port().state()))
            .set("max_msg_sz", DeviceLimits.MESSAGE_BYTES)
            .set("bad_pkey_cntr", counter(Counter.DROPPED_BAD_PKEY))
            .set("qkey_viol_cntr", counter(Counter.DROPPED_BAD_QKEY))
            .set("pkey_tbl_len", device.port().pkeys().size())
            .set("max_mtu", UverbsCodes.of(Mtu.MTU_4096))
            .set("active_mtu", UverbsCodes.of(device.port().activeMtu()))
            .set("active_speed", QDR));
  }
}
