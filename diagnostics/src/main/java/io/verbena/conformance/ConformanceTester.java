package io.verbena.conformance;

import io.verbena.packet.capture.CapturedFrame;
import io.verbena.packet.capture.PcapWriter;
import java.io.IOException;
import java.io.OutputStream;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;

/** A session with one far side, which tries rules one by one. */
public final class ConformanceTester implements AutoCloseable {
  private static final int LOOPBACK_ADDRESSES = 254;

  private final PcapWriter capture;
  private final Duration timeout;
  private final TesterSocket socket;
  private final ControlClient client;

  /** A new number for each trial, so that no late packet of one is taken for the next one's. */
  private int queuePair = 0x100;

  /**
   * Connects, and makes sure that packets pass both ways.
   *
   * @param from this end's IPv4 address; if that is the server's and on loopback, the next free one
   * @param timeout how long to wait for a packet or completion that a rule demands
   * @param pcap gets every packet
   */
  public ConformanceTester(
      InetAddress from, InetSocketAddress server, Duration timeout, OutputStream pcap)
      throws IOException {
    this.timeout = timeout;
    capture = new PcapWriter(pcap, CapturedFrame.Link.ETHERNET);
    InetAddress host = server.getAddress();
    socket =
        from.isLoopbackAddress() && from.equals(host)
            ? beside(host)
            : new TesterSocket(from, host, capture);
    try {
      client = new ControlClient(socket.address(), server);
    } catch (IOException e) {
      socket.close();
      throw e;
    }
    try {
      checkPath();
    } catch (IOException e) {
      close();
      throw e;
    }
  }

  private TesterSocket beside(InetAddress host) throws IOException {
    for (int last = 1; ; last++) {
      try {
        InetAddress candidate = InetAddress.getByAddress(new byte[] {127, 0, 0, (byte) last});
        if (!candidate.equals(host)) {
          return new TesterSocket(candidate, host, capture);
        }
      } catch (BindException taken) {
        if (last >= LOOPBACK_ADDRESSES) {
          throw taken;
        }
      }
    }
  }

  /** Without this a firewall would fail every rule, slowly. */
  private void checkPath() throws IOException {
    try {
      RuleTrial trial = newTrial();
      trial.transmit(trial.write(0, 0, trial.data(RuleTrial.MTU)));
      trial.next(0, "an answer");
    } catch (RuleAbortedException finding) {
      throw new IOException(
          ("A plain WRITE to the far side does not work. %s Check that UDP port 4791 is open both"
                  + " ways, and that the device speaks RoCEv2.")
              .formatted(finding.getMessage()));
    }
  }

  private RuleTrial newTrial() throws IOException {
    RuleTrial trial = new RuleTrial(client, socket, queuePair++, timeout);
    trial.open(trial.setup());
    return trial;
  }

  /** The far side's device, in its own words. */
  public String farSide() {
    return client.description();
  }

  /**
   * Tries a rule on a new queue pair.
   *
   * @throws IOException if the far side is lost, which ends the session
   */
  public RuleResult test(ConformanceRule rule) throws IOException {
    long start = System.nanoTime();
    long before = socket.frames();
    RuleVerdict verdict = RuleVerdict.PASS;
    String detail = "";
    try {
      rule.tryOn(newTrial());
    } catch (RuleAbortedException finding) {
      verdict = finding.verdict;
      detail = String.valueOf(finding.getMessage());
    } finally {
      capture.flush();
    }
    Duration time = Duration.ofNanos(System.nanoTime() - start);
    return new RuleResult(rule, verdict, detail, before + 1, socket.frames() - before, time);
  }

  @Override
  public void close() throws IOException {
    try (socket;
        client) {
      capture.flush();
    }
  }
}
