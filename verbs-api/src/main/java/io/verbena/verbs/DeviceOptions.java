package io.verbena.verbs;

import java.net.InetAddress;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Where and how a device opens. The device copies what it needs. */
public final class DeviceOptions {
  /** The UDP port of RoCEv2, and the only one to which other implementations send. */
  public static final int ROCE_V2_PORT = 4791;

  /** The name of Verbena's own device. */
  public static final String SOFTWARE = "software";

  /** The name that leaves the choice to {@link Device#choose}. */
  public static final String AUTOMATIC = "auto";

  private String device = AUTOMATIC;
  private List<InetAddress> addresses = List.of();
  private boolean loopback;
  private @Nullable InetAddress reaching;
  private @Nullable String node;
  private int udpPort = ROCE_V2_PORT;
  private @Nullable IoMode io;
  private boolean trains = true;
  private boolean directPath = true;
  private int eventLoops = 1;
  private int receiveBufferBytes = 4 << 20;
  private boolean selectiveRepeat = true;
  private List<CongestionControl> congestionControl =
      List.of(CongestionControl.dcqcn(), CongestionControl.timely(), CongestionControl.hpcc());
  private List<Integer> pkeys = List.of(0xFFFF);

  public DeviceOptions() {}

  /**
   * Names the device: {@link #SOFTWARE}, a card such as {@code mlx5_0}, or one of its ports such as
   * {@code mlx5_0:2}. By default it is the hardware that owns the addresses, and else software.
   *
   * <p>{@link #node}, {@link #loopback}, {@link #udpPort}, {@link #io} and {@link #pkeys} need the
   * software device. The options that tune its engine mean nothing to hardware, which passes over
   * them.
   */
  public DeviceOptions device(String name) {
    if (name.isBlank()) {
      throw VerbsException.invalid("The device's name is empty: use auto, software or a card's.");
    }
    device = name;
    return this;
  }

  public String device() {
    return device;
  }

  /** Opens on these addresses of this host. They become the GID table, in this order. */
  public DeviceOptions address(InetAddress first, InetAddress... more) {
    addresses = Stream.concat(Stream.of(first), Stream.of(more)).toList();
    loopback = false;
    return this;
  }

  /** The chosen addresses; empty if the device is to choose. */
  public List<InetAddress> addresses() {
    return addresses;
  }

  /**
   * Opens on the interface by which this host reaches a peer, in place of the default route's.
   * {@link #address} and {@link #loopback} count before this.
   */
  public DeviceOptions reaching(InetAddress peer) {
    reaching = peer;
    return this;
  }

  public Optional<InetAddress> reaching() {
    return Optional.ofNullable(reaching);
  }

  /** Opens on the first of 127.0.0.1, 127.0.0.2 and so on whose UDP port is free. */
  public DeviceOptions loopback() {
    addresses = List.of();
    loopback = true;
    return this;
  }

  public boolean isLoopback() {
    return loopback;
  }

  /**
   * Opens an adapter of a running {@code verbena fabric up}, whose link layer is InfiniBand. The
   * program has the adapter to itself until it closes the device. The fabric decides its addresses
   * and P_Keys, so those options do not apply, nor do the UDP port and the number of event loops.
   * Opening waits up to 10 s for a subnet manager to make the port active.
   */
  public DeviceOptions node(String name) {
    node = name;
    return this;
  }

  public Optional<String> node() {
    return Optional.ofNullable(node);
  }

  /** The device's UDP port; 0 picks a free one. Only Verbena peers can reach any but 4791. */
  public DeviceOptions udpPort(int port) {
    udpPort = Ranges.check("udpPort", port, 0, 65534);
    return this;
  }

  public int udpPort() {
    return udpPort;
  }

  /** Demands one kind of I/O. Without this the device takes the best that the host allows. */
  public DeviceOptions io(IoMode mode) {
    io = mode;
    return this;
  }

  public Optional<IoMode> io() {
    return Optional.ofNullable(io);
  }

  /**
   * Whether one system call may send a run of packets (UDP GSO). On by default. The device turns it
   * off by itself for a peer that trains do not reach, and {@link Port#caveats} then says so.
   */
  public DeviceOptions trains(boolean on) {
    trains = on;
    return this;
  }

  public boolean trains() {
    return trains;
  }

  /**
   * Whether two connected queue pairs of this device move data from memory to memory, with no
   * socket. They do by default, unless the device has several event loops. Turn it off to capture
   * or impair their traffic on the loopback interface.
   */
  public DeviceOptions directPath(boolean on) {
    directPath = on;
    return this;
  }

  public boolean directPath() {
    return directPath;
  }

  /**
   * What to ask for as each socket's receive buffer, from 16 KiB to 1 GiB; 4 MiB by default. Linux
   * grants {@code net.core.rmem_max} at most. Verbena peers keep their windows within it.
   */
  public DeviceOptions receiveBufferBytes(int bytes) {
    receiveBufferBytes = Ranges.check("receiveBufferBytes", bytes, 16 << 10, 1 << 30);
    return this;
  }

  public int receiveBufferBytes() {
    return receiveBufferBytes;
  }

  /** Whether to offer {@link Extension#SELECTIVE_REPEAT} to peers. On by default. */
  public DeviceOptions selectiveRepeat(boolean on) {
    selectiveRepeat = on;
    return this;
  }

  public boolean selectiveRepeat() {
    return selectiveRepeat;
  }

  /**
   * Enables up to 8 algorithms, the preferred one first; an empty list enables none. By default
   * they are DCQCN, TIMELY and HPCC. Two Verbenas use the one that they rank best together.
   */
  public DeviceOptions congestionControl(List<CongestionControl> algorithms) {
    Ranges.check("The number of congestion controls", algorithms.size(), 0, 8);
    Set<String> names = new HashSet<>();
    for (CongestionControl algorithm : algorithms) {
      String name = algorithm.name();
      if (!Providers.ENGINE.isAlgorithmName(name)) {
        throw VerbsException.invalid(
            "A congestion control is named \"%s\": use 1 to 16 lower-case letters, digits and dashes, and not \"none\".",
            name);
      }
      if (!names.add(name)) {
        throw VerbsException.invalid("Congestion control %s is listed twice.", name);
      }
    }
    congestionControl = List.copyOf(algorithms);
    return this;
  }

  public List<CongestionControl> congestionControl() {
    return congestionControl;
  }

  /**
   * How many threads share the device's connected queue pairs, 1 to 64; 1 by default. Each starts
   * with its first queue pair, and more only pay with many busy queue pairs and cores to spare.
   */
  public DeviceOptions eventLoops(int count) {
    eventLoops = Ranges.check("eventLoops", count, 1, 64);
    return this;
  }

  public int eventLoops() {
    return eventLoops;
  }

  /**
   * The P_Key table, of up to 128 keys; only 0xFFFF by default. The top bit marks a full member.
   */
  public DeviceOptions pkeys(int first, int... more) {
    List<Integer> table =
        IntStream.concat(IntStream.of(first), IntStream.of(more)).boxed().toList();
    Ranges.check("The number of pkeys", table.size(), 1, 128);
    for (int pkey : table) {
      if (pkey >>> 16 != 0 || (pkey & 0x7FFF) == 0) {
        throw VerbsException.invalid(
            "A pkey is 0x%x: use 16 bits, of which the low 15 are not 0.", pkey);
      }
    }
    pkeys = table;
    return this;
  }

  public List<Integer> pkeys() {
    return pkeys;
  }
}
