package io.verbena.interop.testbed;

import io.verbena.interop.peer.PeerMessage;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Objects;

/** A range of a peer's region, which a test can fill and read without RDMA. */
public record PeerMemory(Peer owner, int region, int offset, int length, long address, int rkey) {
  public PeerMemory slice(int from, int length) {
    Objects.checkFromIndexSize(from, length, this.length);
    return new PeerMemory(owner, region, offset + from, length, address + from, rkey);
  }

  public PeerMemory withRkey(int other) {
    return new PeerMemory(owner, region, offset, length, address, other);
  }

  /** Copies bytes to the start of the range. */
  public PeerMemory store(byte[] data) {
    owner.ask(slice(0, data.length).addTo(new PeerMessage("store")).with("data", data));
    return this;
  }

  public byte[] fetch() {
    return owner.ask(addTo(new PeerMessage("fetch"))).bytes("data");
  }

  // Words are in host order, and rxe-vm runs on little-endian machines only.

  public PeerMemory storeWord(long word) {
    return store(ByteBuffer.allocate(8).order(ByteOrder.LITTLE_ENDIAN).putLong(word).array());
  }

  public long fetchWord() {
    return ByteBuffer.wrap(fetch()).order(ByteOrder.LITTLE_ENDIAN).getLong();
  }

  PeerMessage addAsRemoteTo(PeerMessage command) {
    return command.with("remote_address", address).with("rkey", rkey);
  }

  PeerMessage addTo(PeerMessage command) {
    return command.with("region", region).with("offset", offset).with("length", length);
  }
}
