package io.verbena.conformance;

import io.verbena.packet.capture.Frame;
import io.verbena.packet.capture.PcapWriter;
import java.io.IOException;
import java.io.OutputStream;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;

/** A session with one far side, which tries rules one by one. */
public final class Tester implements AutoCloseable {
  private static final int LOOPBACK_ADDRESSES = 254;

  private final PcapWriter capture;
  private final Duration patience;
  private final Wire wire;
  private final Client client;

  /** A new number for each trial, so that no late packet of one is taken for the next one's. */
  private int queuePair = 0x100;

  /**
   * Connects, and makes sure that packets pass both ways.
   *
   * @param from this end's IPv4 address; if that is the server's and on loopback, the next free one
   * @param patience how long to wait for a packet or completion that a rule demands
   * @param pcap gets every packet
   */
  public Tester(InetAddress from, InetSocketAddress server, Duration patience, OutputStream pcap)
      throws IOException {
    this.patience = patience;
    capture = new PcapWriter(pcap, Frame.Link.ETHERNET);
    InetAddress host = server.getAddress();
    wire =
        from.isLoopbackAddress() && from.equals(host)
            ? beside(host)
            : new Wire(from, host, capture);
    try {
      client = new Client(wire.address(), server);
    } catch (IOException e) {
      wire.close();
      throw e;
    }
    try {
      checkPath();
    } catch (IOException e) {
      close();
      throw e;
    }
  }

  private Wire beside(InetAddress host) throws IOException {
    for (int last = 1; ; last++) {
      try {
        InetAddress candidate = InetAddress.getByAddress(new byte[] {127, 0, 0, (byte) last});
        if (!candidate.equals(host)) {
          return new Wire(candidate, host, capture);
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
    Trial trial = newTrial();
    try {
      trial.open();
      trial.transmit(trial.write(0, 0, trial.data(Trial.MTU)));
      trial.next(0, "an answer");
    } catch (Finding finding) {
      throw new IOException(
          ("A plain WRITE to the far side does not work. %s Check that UDP port 4791 is open both"
                  + " ways, and that the device speaks RoCEv2.")
              .formatted(finding.getMessage()));
    }
  }

  private Trial newTrial() {
    return new Trial(client, wire, queuePair++, patience);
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
  public Result test(Rule rule) throws IOException {
    long start = System.nanoTime();
    long before = wire.frames();
    Verdict verdict = Verdict.PASS;
    String detail = "";
    try {
      rule.tryOn(newTrial());
    } catch (Finding finding) {
      verdict = finding.verdict;
      detail = String.valueOf(finding.getMessage());
    } finally {
      capture.flush();
    }
    Duration time = Duration.ofNanos(System.nanoTime() - start);
    return new Result(rule, verdict, detail, before + 1, wire.frames() - before, time);
  }

  @Override
  public void close() throws IOException {
    try (wire;
        client) {
      capture.flush();
    }
  }
}
