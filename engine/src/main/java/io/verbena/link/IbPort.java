package io.verbena.link;

import io.verbena.packet.header.Packet;
import io.verbena.spi.VerbsErrors;
import io.verbena.timer.Timers;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.AsyncEvent;
import io.verbena.verbs.Attribute;
import io.verbena.verbs.Gid;
import io.verbena.verbs.GidEntry;
import io.verbena.verbs.IoMode;
import io.verbena.verbs.Mtu;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;

/** An InfiniBand port. Its subnet management agent changes it, and any thread may read it. */
public final class IbPort implements LocalPort {
  public static final long DEFAULT_GID_PREFIX = 0xFE80L << 48;

  /**
   * A timeout may take from one to four times its nominal length. Three lets the usual 67 ms and
   * seven retries outlast a link that dies in silence, and the sweep after it.
   */
  private static final int ACK_TIMEOUT_STRETCH = 3;

  /** Credits make the fabric lossless, so this only keeps one sender from filling every switch. */
  private static final int WINDOW_BYTES = 1 << 20;

  /**
   * What a subnet manager has set.
   *
   * @param gids by index; an unused one is {@link Gid#ZERO}
   */
  public record Setup(
      State state,
      int lid,
      int lmc,
      int smLid,
      int smSl,
      Mtu mtu,
      List<Gid> gids,
      List<Integer> pkeys) {}

  private record Entry(Gid gid, InetAddress address, String interfaceName, Mtu activeMtu)
      implements GidEntry {
    @Override
    public int interfaceMtu() {
      return activeMtu.bytes();
    }
  }

  private final String name;
  private final long guid;
  private final AdapterDirectory directory;
  private final IoMode io;
  private final List<Watcher> watchers = new ArrayList<>();
  private volatile Setup setup;

  public IbPort(String name, long guid, AdapterDirectory directory, IoMode io, Setup setup) {
    this.name = name;
    this.guid = guid;
    this.directory = directory;
    this.io = io;
    this.setup = setup;
  }

  @Override
  public void watch(Watcher watcher) {
    watchers.add(watcher);
  }

  /** Takes new settings, and tells the watchers what differs. */
  public void update(Setup next, boolean reregister) {
    Setup before = setup;
    setup = next;
    boolean active = next.state == State.ACTIVE;
    raiseIf(
        next.lid != before.lid || next.lmc != before.lmc,
        AsyncEvent.Type.LID_CHANGE,
        "has a new LID");
    raiseIf(!next.pkeys.equals(before.pkeys), AsyncEvent.Type.PKEY_CHANGE, "has new P_Keys");
    raiseIf(!next.gids.equals(before.gids), AsyncEvent.Type.GID_CHANGE, "has new GIDs");
    raiseIf(next.smLid != before.smLid, AsyncEvent.Type.SM_CHANGE, "has a new subnet manager");
    raiseIf(
        reregister, AsyncEvent.Type.CLIENT_REREGISTER, "is asked to register with the SA again");
    raiseIf(active && before.state != State.ACTIVE, AsyncEvent.Type.PORT_ACTIVE, "is active");
    raiseIf(
        !active && before.state == State.ACTIVE, AsyncEvent.Type.PORT_ERROR, "has lost its link");
  }

  private void raiseIf(boolean happened, AsyncEvent.Type type, String what) {
    if (happened) {
      List.copyOf(watchers).forEach(watcher -> watcher.event(type, name + " " + what + "."));
    }
  }

  public Setup setup() {
    return setup;
  }

  public long guid() {
    return guid;
  }

  public AdapterDirectory directory() {
    return directory;
  }

  public int smSl() {
    return setup.smSl;
  }

  @Override
  public LinkLayer linkLayer() {
    return LinkLayer.INFINIBAND;
  }

  @Override
  public State state() {
    return setup.state;
  }

  @Override
  public int lid() {
    return setup.lid;
  }

  @Override
  public int lmc() {
    return setup.lmc;
  }

  @Override
  public int smLid() {
    return setup.smLid;
  }

  @Override
  public List<GidEntry> gids() {
    Setup now = setup;
    InetAddress address =
        directory.withGuid(guid).map(AdapterDirectory.Entry::address).orElse(Gid.ZERO.toAddress());
    return now.gids.stream().<GidEntry>map(gid -> new Entry(gid, address, name, now.mtu)).toList();
  }

  @Override
  public Mtu activeMtu() {
    return setup.mtu;
  }

  @Override
  public int mtuOf(int gidIndex) {
    return setup.mtu.bytes();
  }

  @Override
  public List<Integer> pkeys() {
    return setup.pkeys;
  }

  @Override
  public int udpPort() {
    return 0;
  }

  @Override
  public IoMode io() {
    return io;
  }

  @Override
  public boolean reachesStandardPeers() {
    return false;
  }

  @Override
  public List<String> caveats() {
    return state() == State.ACTIVE ? List.of() : List.of(explainInactive());
  }

  /** Why a port that is not active carries no data. */
  public String explainInactive() {
    return state() == State.DOWN
        ? name + " has no link. Check its cable with `verbena fabric link`."
        : name + " is in " + state() + ": no subnet manager has made it active. Start one.";
  }

  @Override
  public Route route(AddressVector path) {
    List<Gid> gids = setup.gids;
    int index = path.isGlobal() ? path.sourceGidIndex().orElse(0) : 0;
    if (path.lid() == 0) {
      throw VerbsErrors.invalid(
          "the path has no LID, which InfiniBand routes by. Give the peer's; "
              + (lid() == 0 ? explainInactive() : "`ibstat` shows it."));
    }
    if (index >= gids.size() || gids.get(index).equals(Gid.ZERO)) {
      throw VerbsErrors.invalid(
          "source GID index " + index + " is not in use on " + name + ". Use 0.");
    }
    return new Route(index, gids.get(index), path);
  }

  @Override
  public AddressVector pathBackTo(InboundPacket inbound) {
    return AddressVector.to(inbound.source())
        .withSourceGidIndex(inbound.gidIndex())
        .withLid(inbound.sourceLid())
        .withServiceLevel(inbound.serviceLevel())
        .withPathBits(inbound.pathBits())
        .withGlobal(inbound.isGlobal());
  }

  @Override
  public void setDeth(Packet packet, int qkey, int sourceQp) {
    packet.deth().set(qkey, sourceQp);
  }

  @Override
  public int packetsPerBuffer(int mtu) {
    return WINDOW_BYTES / mtu;
  }

  @Override
  public long ackTimeoutNanos(int exponent) {
    return ACK_TIMEOUT_STRETCH * Timers.nanosOfExponent(exponent);
  }

  @Override
  public void checkPathMtu(Mtu wanted) {
    if (wanted.bytes() > activeMtu().bytes()) {
      throw VerbsErrors.invalid(
          "%1$s %2$s is above the port's active MTU %3$s (the subnet manager set it from the fabric's links). Use %1$s %3$s."
              .formatted(Attribute.PATH_MTU, wanted, activeMtu()));
    }
  }
}
