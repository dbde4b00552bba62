package io.verbena.verbs;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * An algorithm that decides how fast a reliable queue pair sends. The device measures the path and
 * paces the packets. Enable one, built in or your own, with {@link
 * DeviceOptions#congestionControl}.
 */
public interface CongestionControl {
  /** A rate or a window that holds nothing back. */
  long UNLIMITED = Long.MAX_VALUE;

  /** What an algorithm needs of the network. */
  enum Signal {
    /** Packets are sent as ECN-capable, and marks come back as {@link Flow#onNotification}. */
    ECN,
    /** Only round trips and losses, which every network gives. */
    DELAY,
    /** Switches stamp the packets, and {@link Path#hop} has the stamp. Needs a Verbena peer. */
    TELEMETRY
  }

  /** From ECN marks and standard CNPs. Where nothing marks, it holds nothing back. */
  static CongestionControl dcqcn() {
    return Providers.ENGINE.dcqcn();
  }

  /** From round trips, for networks that mark nothing. */
  static CongestionControl timely() {
    return Providers.ENGINE.timely();
  }

  /** From the telemetry of the soft fabric, with the least round trip as its base. */
  static CongestionControl hpcc() {
    return Providers.ENGINE.hpcc(0);
  }

  /** HPCC with a given base round trip, from 1 µs to 10 s: that of the longest path when idle. */
  static CongestionControl hpcc(Duration baseRoundTrip) {
    if (baseRoundTrip.compareTo(Duration.ofNanos(1000)) < 0
        || baseRoundTrip.compareTo(Duration.ofSeconds(10)) > 0) {
      throw VerbsException.invalid(
          "HPCC's base round trip is %s: use 1 us to 10 s.", baseRoundTrip);
    }
    return Providers.ENGINE.hpcc(baseRoundTrip.toNanos());
  }

  /** By which two ends agree: 1 to 16 lower-case ASCII letters, digits and dashes. */
  String name();

  Signal signal();

  /** Starts to control one queue pair. {@code path} stays valid, and always shows the present. */
  Flow start(Path path);

  /**
   * The state of one queue pair. It is called inside the device, by one thread at a time, and must
   * not block or call a verb. An exception fails the queue pair.
   */
  interface Flow {
    /** A burst of packets has left. */
    default void onSent() {}

    /** The peer has acknowledged a burst, and {@link Path#roundTripNanos} is new. */
    default void onRoundTrip() {}

    /** A congestion notification (CNP) has come. */
    default void onNotification() {}

    /** Packets were lost. */
    default void onLoss() {}

    /**
     * The rate to pace at. A packet may always go each millisecond, or quarter round trip if
     * longer.
     */
    default long bytesPerSecond() {
      return UNLIMITED;
    }

    /** The most bytes in flight. The device allows at least one packet. */
    default long windowBytes() {
      return UNLIMITED;
    }
  }

  /** What the device has measured. A time or rate is 0 until it is known. */
  interface Path {
    long nowNanos();

    /** The path MTU in bytes. */
    int mtu();

    /** The latest round trip. */
    long roundTripNanos();

    long smoothedRoundTripNanos();

    long leastRoundTripNanos();

    /** What has lately got through. */
    long bytesPerSecond();

    /** The latest stamp of the most congested switch port, or null if there has been none. */
    @Nullable Hop hop();
  }

  /** A switch port, as a packet found it. */
  interface Hop {
    /** Tells the ports of a path apart. */
    int id();

    /** What was waiting to leave by the port. */
    long queueBytes();

    /** All that the port has ever sent. */
    long sentBytes();

    /** When {@link #sentBytes} was read, by the switch's own clock. */
    long timeNanos();

    long bitsPerSecond();
  }
}
