package io.verbena.packet.header;

/** A transport service: the top three bits of an opcode. Reliable Datagram is not supported. */
public enum TransportService {
  RC(0x00),
  UC(0x20),
  UD(0x60),
  CNP(0x80),
  XRC(0xA0);

  private final int prefix;

  TransportService(int prefix) {
    this.prefix = prefix;
  }

  public int prefix() {
    return prefix;
  }
}
