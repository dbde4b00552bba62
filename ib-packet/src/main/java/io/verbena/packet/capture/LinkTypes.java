package io.verbena.packet.capture;

/** The link types of pcap and pcapng. */
final class LinkTypes {
  static final int ETHERNET = 1;
  static final int ERF = 197;

  private LinkTypes() {}
}
