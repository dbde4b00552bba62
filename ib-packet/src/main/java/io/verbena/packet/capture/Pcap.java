package io.verbena.packet.capture;

/** The classic pcap format. */
final class Pcap {
  static final int FILE_HEADER = 24;
  static final int RECORD_HEADER = 16;
  static final int NANOSECONDS = 0xA1B23C4D;

  private Pcap() {}
}
