package io.verbena.shim.adapter;

import io.verbena.device.SoftDevice;
import io.verbena.link.UverbsCodes;
import io.verbena.linux.EpollSet;
import io.verbena.linux.StructValue;
import io.verbena.resource.Quota;
import io.verbena.shim.abi.UverbsAbi;
import io.verbena.verbs.Counter;
import io.verbena.verbs.Mtu;

/** A device as programs see it. A daemon's devices, one for each interface, share one engine. */
public record ServedAdapter(
    SoftDevice device,
    LinkLayer link,
    DeviceModel model,
    EpollSet watcher,
    Quota openFiles,
    Quota addressHandles) {
  public static final int MAX_ADDRESS_HANDLES = 1 << 20;

  /** Each takes address space, and a JVM that has none left crashes. */
  public static final int MAX_OPEN_FILES = 4096;

  private static final int WIDTH_4X = 2;

  /** The last two are the process's, which its other adapters share. */
  public ServedAdapter(
      SoftDevice device, LinkLayer link, DeviceModel model, EpollSet watcher, Quota openFiles) {
    this(
        device, link, model, watcher, openFiles, new Quota("address handles", MAX_ADDRESS_HANDLES));
  }

  public long counter(Counter counter) {
    return link instanceof RoceLinkLayer roce ? roce.counter(counter) : device.counter(counter);
  }

  /** The port, as ibv_query_port gives it. */
  public StructValue port() {
    return link.describePort(
        UverbsAbi.QUERY_PORT_RESP
            .create()
            .set("state", UverbsCodes.of(link.state()))
            .set("max_msg_sz", model.maxMessageBytes())
            .set("bad_pkey_cntr", counter(Counter.DROPPED_BAD_PKEY))
            .set("qkey_viol_cntr", counter(Counter.DROPPED_BAD_QKEY))
            .set("pkey_tbl_len", device.port().pkeys().size())
            .set("max_mtu", UverbsCodes.of(Mtu.MTU_4096))
            .set("active_mtu", UverbsCodes.of(link.activeMtu()))
            .set("active_width", WIDTH_4X));
  }
}
