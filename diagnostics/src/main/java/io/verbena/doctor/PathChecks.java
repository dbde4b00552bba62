package io.verbena.doctor;

import io.verbena.packet.header.Packet;
import io.verbena.packet.mad.EchoMad;
import io.verbena.packet.mad.Mad;
import io.verbena.verbs.Device;
import io.verbena.verbs.DeviceOptions;
import io.verbena.verbs.Gid;
import io.verbena.verbs.Mtu;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetSocketAddress;
import java.net.PortUnreachableException;
import java.net.SocketException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Checks the way to a peer, with a few hundred probes, one at a time. */
public final class PathChecks {
  private static final String REACH = "reachability";

  private static final Duration FIRST_TIMEOUT = Duration.ofMillis(400);
  private static final Duration MIN_TIMEOUT = Duration.ofMillis(20);
  private static final Duration SERIES_TIME = Duration.ofSeconds(3);
  private static final int SERIES = 500;
  private static final int TRIES = 8;

  /** The default ACK timeout, 4.096 µs × 2^14. */
  private static final Duration ACK_TIMEOUT = Duration.ofMillis(67);

  /** How much longer the longest headers are than a probe's: XRCETH, RETH and ImmDt, less DETH. */
  private static final int MORE_HEADERS = 16;

  private final InetSocketAddress peer;
  private final String host;
  private final EchoProber prober;
  private final List<CheckResult> checks = new ArrayList<>();
  private Duration timeout = FIRST_TIMEOUT;

  private PathChecks(InetSocketAddress peer, EchoProber prober) {
    this.peer = peer;
    this.host = peer.getAddress().getHostAddress();
    this.prober = prober;
  }

  public static List<CheckResult> run(InetSocketAddress peer) throws IOException {
    String host = peer.getAddress().getHostAddress();
    try (EchoProber prober = new EchoProber(peer)) {
      return new PathChecks(peer, prober).run();
    } catch (PortUnreachableException _) {
      return List.of(
          CheckResult.problem(
              REACH,
              "%s is up, and refuses UDP port %d.".formatted(host, peer.getPort()),
              "Open a device there, as `verbena perf --listen` does, or let the port through its firewall."));
    } catch (SocketException e) {
      return List.of(
          CheckResult.problem(
              REACH,
              "Nothing can be sent to %s: %s.".formatted(host, e.getMessage()),
              "Check the address, `ip route get %s`, and this host's firewall.".formatted(host)));
    }
  }

  private List<CheckResult> run() throws IOException {
    EchoProber.Answer first = probeWithRetries(Mad.LENGTH, EchoMad.ANY_ICRC);
    if (first == null) {
      prober.askForIcmp(FIRST_TIMEOUT);
      return List.of(silence());
    }
    Mad answer = first.mad();
    // Linux refuses a MAD that nobody serves by sending it back with a status.
    boolean verbena = answer.get(Mad.STATUS) == 0;
    checks.add(
        CheckResult.ok(
            REACH,
            verbena
                ? "A Verbena device answers at %s, UDP port %d.".formatted(host, peer.getPort())
                : "A RoCEv2 device answers at %s. It is no Verbena, so its MTU is not checked."
                    .formatted(host)));
    series(first.roundTrip());
    if (verbena) {
      checks.add(nat(answer));
      checks.add(pathMtu(answer.get(EchoMad.ACTIVE_MTU)));
      // Linux reports twice what it grants.
      long granted = answer.getLong(EchoMad.RECEIVE_BUFFER) / 2;
      checks.add(
          SocketBufferCheck.judge("peer's buffers", "Its socket", granted, "On " + host + ": "));
    }
    return checks;
  }

  private CheckResult silence() {
    // Others answer only to port 4791, and with no UDP checksum, which a plain IPv6 socket demands.
    boolean hearsAll =
        prober.source().getPort() == DeviceOptions.ROCE_V2_PORT
            && peer.getAddress() instanceof Inet4Address;
    return CheckResult.problem(
        REACH,
        "%s does not answer on UDP port %d.".formatted(host, peer.getPort())
            + (hearsAll
                ? ""
                : " Over IPv6, or from another port than 4791, only a Verbena is heard."),
        ("Check that it is up, open a device there, as `verbena perf --listen` does, and let UDP"
                + " port %d through every firewall in both directions.")
            .formatted(peer.getPort()));
  }

  private EchoProber.@Nullable Answer probeWithRetries(int payload, int modifier)
      throws IOException {
    EchoProber.Answer answer = null;
    for (int tries = 0; answer == null && tries < TRIES; tries++) {
      answer = prober.probe(payload, modifier, timeout);
    }
    // One that comes late counts too, or a busy peer would pass for a small MTU.
    answer = answer == null ? prober.receive(FIRST_TIMEOUT) : answer;
    prober.forget();
    return answer;
  }

  private void series(Duration firstTrip) throws IOException {
    List<Duration> trips = new ArrayList<>(List.of(firstTrip));
    Duration least = firstTrip;
    long end = System.nanoTime() + SERIES_TIME.toNanos();
    int sent = 0;
    for (; sent < SERIES && System.nanoTime() - end < 0; sent++) {
      timeout = MIN_TIMEOUT.plus(least.multipliedBy(2));
      EchoProber.Answer answer = prober.probe(Mad.LENGTH, EchoMad.ANY_ICRC, timeout);
      if (answer != null) {
        trips.add(answer.roundTrip());
        least = Collections.min(List.of(least, answer.roundTrip()));
      }
    }
    Collections.sort(trips);
    checks.add(roundTrip(trips.get(trips.size() / 2), least));
    while (prober.unanswered() > 0 && prober.receive(Duration.ofSeconds(1)) != null) {}
    checks.add(loss(prober.unanswered(), sent));
    prober.forget();
  }

  static CheckResult roundTrip(Duration median, Duration least) {
    String finding =
        String.format(
            Locale.ROOT,
            "The median is %.3f ms, and the least %.3f ms.",
            median.toNanos() / 1e6,
            least.toNanos() / 1e6);
    int timeout = Long.SIZE - Long.numberOfLeadingZeros(4 * median.toNanos() / 4096);
    return median.multipliedBy(2).compareTo(ACK_TIMEOUT) < 0
        ? CheckResult.ok("round trip", finding)
        : CheckResult.warning(
            "round trip",
            finding + " The usual ACK timeout of 67 ms is too near.",
            "Set the queue pair's timeout to %d or more, or ConnectOptions.ackTimeout."
                .formatted(timeout));
  }

  private static CheckResult loss(int lost, int sent) {
    return lost == 0
        ? CheckResult.ok("loss", "All of %d probes were answered.".formatted(sent))
        : CheckResult.warning(
            "loss",
            String.format(
                Locale.ROOT,
                "%d of %d probes (%.1f%%) or their answers were lost. RC slows down; UC and UD lose messages.",
                lost,
                sent,
                100.0 * lost / sent),
            "Look for errors and drops along the path: ip -s link, nstat -az UdpRcvbufErrors, and the switches' counters.");
  }

  private CheckResult nat(Mad answer) throws IOException {
    InetSocketAddress seen =
        new InetSocketAddress(
            Gid.of(answer.getBytes(EchoMad.SOURCE)).toAddress(), answer.get(EchoMad.SOURCE_PORT));
    String fix =
        "Route between the two without NAT (for a container, --network host), or tunnel through it, as WireGuard does.";
    String effect = " The ICRC covers addresses and ports, so every packet is dropped.";
    if (!seen.equals(prober.source())) {
      return CheckResult.problem(
          "NAT",
          "Packets from %s arrive from %s.".formatted(text(prober.source()), text(seen)) + effect,
          fix);
    }
    if (answer.get(EchoMad.REDIRECTED) != 0) {
      return CheckResult.problem(
          "NAT",
          "Packets for %s arrive at another address or port.".formatted(text(peer)) + effect,
          fix);
    }
    return probeWithRetries(Mad.LENGTH, 0) != null
        ? CheckResult.ok("NAT", "There is none: packets arrive as they were sent.")
        : CheckResult.problem(
            "NAT",
            "There is none, yet packets arrive with a wrong ICRC.",
            "Find what rewrites or damages them: capture at both ends, and compare `verbena trace`.");
  }

  private static String text(InetSocketAddress address) {
    return address.getAddress().getHostAddress() + " port " + address.getPort();
  }

  private CheckResult pathMtu(int theirs) throws IOException {
    // Of 127/8, only 127.0.0.1 is listed.
    int ours =
        Device.usableAddresses().stream()
            .filter(entry -> entry.address().equals(prober.source().getAddress()))
            .mapToInt(entry -> entry.activeMtu().bytes())
            .findFirst()
            .orElse(theirs);
    int mtu = Math.max(Mtu.MTU_256.bytes(), Math.min(ours, theirs));
    int full = Math.min(mtu + MORE_HEADERS, Packet.MAX_PAYLOAD);
    if (!carries(full)) {
      return tooNarrow(mtu, largestBelow(full));
    }
    return ours == theirs
        ? CheckResult.ok("path MTU", "Packets of path MTU " + mtu + " get through.")
        : CheckResult.warning(
            "path MTU",
            ("This end's active MTU is %s and that end's %s, so programs that each take their own"
                    + " will fail. Packets of path MTU %d get through.")
                .formatted(ours, theirs, mtu),
            "Give both interfaces the same MTU, or both programs path MTU " + mtu + ".");
  }

  private CheckResult tooNarrow(int mtu, int payload) {
    int fits = Math.max(Mtu.MTU_256.bytes(), Integer.highestOneBit(payload - MORE_HEADERS));
    return CheckResult.problem(
        "path MTU",
        ("The interfaces allow path MTU %d, but the path drops IP packets above %d bytes. Short"
                + " messages will work, and long ones end in \"retry exceeded\".")
            .formatted(mtu, prober.ipLength(payload)),
        ("Use path MTU %d (ConnectOptions.maxPathMtu, or perftest's -m), or set both interfaces to"
                + " MTU %d, or raise the MTU of what lies between.")
            .formatted(fits, prober.ipLength(payload)));
  }

  /** The longest payload that gets through, in whole words. */
  private int largestBelow(int tooLong) throws IOException {
    int good = Mad.LENGTH;
    int bad = tooLong;
    while (bad - good > 4) {
      int middle = (good + bad) / 8 * 4;
      if (carries(middle)) {
        good = middle;
      } else {
        bad = middle;
      }
    }
    return good;
  }

  private boolean carries(int payload) throws IOException {
    try {
      return probeWithRetries(payload, EchoMad.ANY_ICRC) != null;
    } catch (SocketException _) {
      return false; // The kernel knows the route's MTU, and refuses.
    }
  }
}
