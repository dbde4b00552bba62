package io.verbena.interop.testbed;

import io.verbena.interop.peer.PeerMessage;
import io.verbena.verbs.SendRequest.Kind;

/** A signalled work request for either peer. Its kind says which of the other parts count. */
public record PeerRequest(
    Kind kind, PeerMemory local, PeerMemory remote, int immediate, long compare, long swapOrAdd) {
  public static PeerRequest of(Kind kind, PeerMemory local, PeerMemory remote) {
    return new PeerRequest(kind, local, remote, 0, 0, 0);
  }

  public static PeerRequest send(PeerMemory local) {
    return of(Kind.SEND, local, local);
  }

  public static PeerRequest send(PeerMemory local, int immediate) {
    return of(Kind.SEND_WITH_IMMEDIATE, local, local).withImmediate(immediate);
  }

  public PeerRequest withImmediate(int value) {
    return new PeerRequest(kind, local, remote, value, compare, swapOrAdd);
  }

  public PeerRequest withOperands(long compare, long swapOrAdd) {
    return new PeerRequest(kind, local, remote, immediate, compare, swapOrAdd);
  }

  PeerMessage addTo(PeerMessage command) {
    return local
        .addTo(remote.addAsRemoteTo(command))
        .with("kind", kind.name())
        .with("immediate", immediate)
        .with("compare", compare)
        .with("swap_or_add", swapOrAdd);
  }
}
