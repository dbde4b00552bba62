package io.verbena.verbs;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.OptionalInt;

/**
 * What one end asks of a connection. The path (MTU, traffic class, hop limit) and the
 * retransmission settings are the connecting end's to choose; the accepting end's are ignored.
 */
public final class ConnectOptions {
  private byte[] privateData = new byte[0];
  private Duration timeout = Duration.ofSeconds(5);
  private int udpPort = DeviceOptions.ROCE_V2_PORT;
  private Mtu maxPathMtu = Mtu.MTU_4096;
  private int trafficClass;
  private int hopLimit = 64;
  private int ackTimeout = 14;
  private int retryCount = 7;
  private int rnrRetry = 7;
  private int readsAndAtomics = 16;
  private int logTxPsnWindow = -1;

  public ConnectOptions() {}

  /** Bytes for the peer: up to 56 when connecting, and 196 when accepting. */
  public ConnectOptions privateData(byte[] data) {
    privateData = data.clone();
    return this;
  }

  public byte[] privateData() {
    return privateData.clone();
  }

  /** How long connecting or accepting may take; 5 seconds by default. */
  public ConnectOptions timeout(Duration limit) {
    if (!limit.isPositive()) {
      throw VerbsException.invalid("timeout is %s: use a positive duration.", limit);
    }
    timeout = limit;
    return this;
  }

  public Duration timeout() {
    return timeout;
  }

  /** The UDP port of the peer's device; 4791 by default. */
  public ConnectOptions udpPort(int port) {
    udpPort = Ranges.check("udpPort", port, 1, 65535);
    return this;
  }

  public int udpPort() {
    return udpPort;
  }

  /** Caps the path MTU, for a route that carries less than the interfaces at its ends. */
  public ConnectOptions maxPathMtu(Mtu mtu) {
    maxPathMtu = requireNonNull(mtu);
    return this;
  }

  public Mtu maxPathMtu() {
    return maxPathMtu;
  }

  /** See {@link AddressVector#withTrafficClass}; 0 by default. */
  public ConnectOptions trafficClass(int value) {
    trafficClass = Ranges.check("trafficClass", value, 0, 255);
    return this;
  }

  public int trafficClass() {
    return trafficClass;
  }

  /** See {@link AddressVector#withHopLimit}; 64 by default. */
  public ConnectOptions hopLimit(int hops) {
    hopLimit = Ranges.check("hopLimit", hops, 0, 255);
    return this;
  }

  public int hopLimit() {
    return hopLimit;
  }

  /** See {@link Attribute#TIMEOUT}; 14, which is 67 ms, by default. */
  public ConnectOptions ackTimeout(int exponent) {
    ackTimeout = Ranges.check("ackTimeout", exponent, 0, 31);
    return this;
  }

  public int ackTimeout() {
    return ackTimeout;
  }

  /** See {@link Attribute#RETRY_COUNT}; 7 by default. */
  public ConnectOptions retryCount(int retries) {
    retryCount = Ranges.check("retryCount", retries, 0, 7);
    return this;
  }

  public int retryCount() {
    return retryCount;
  }

  /** The {@link Attribute#RNR_RETRY} that the <em>peer</em> is to use; 7, for ever, by default. */
  public ConnectOptions rnrRetry(int retries) {
    rnrRetry = Ranges.check("rnrRetry", retries, 0, 7);
    return this;
  }

  public int rnrRetry() {
    return rnrRetry;
  }

  /** The most READs and atomics outstanding each way; 16 by default. The lower offer wins. */
  public ConnectOptions readsAndAtomics(int outstanding) {
    readsAndAtomics = Ranges.check("readsAndAtomics", outstanding, 0, 255);
    return this;
  }

  public int readsAndAtomics() {
    return readsAndAtomics;
  }

  /** This end's {@link Attribute#LOG_TX_PSN_WINDOW}. */
  public ConnectOptions logTxPsnWindow(int log) {
    logTxPsnWindow = Ranges.check("logTxPsnWindow", log, 0, 23);
    return this;
  }

  public OptionalInt logTxPsnWindow() {
    return logTxPsnWindow < 0 ? OptionalInt.empty() : OptionalInt.of(logTxPsnWindow);
  }
}
