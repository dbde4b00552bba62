package io.verbena.interop.testbed;

import io.verbena.interop.peer.Message;
import io.verbena.verbs.SendRequest.Kind;

/** A signalled work request for either peer. Its kind says which of the other parts count. */
public record Request(
    Kind kind, Memory local, Memory remote, int immediate, long compare, long swapOrAdd) {
  public static Request of(Kind kind, Memory local, Memory remote) {
    return new Request(kind, local, remote, 0, 0, 0);
  }

  public static Request send(Memory local) {
    return of(Kind.SEND, local, local);
  }

  public static Request send(Memory local, int immediate) {
    return of(Kind.SEND_WITH_IMMEDIATE, local, local).withImmediate(immediate);
  }

  public Request withImmediate(int value) {
    return new Request(kind, local, remote, value, compare, swapOrAdd);
  }

  public Request withOperands(long compare, long swapOrAdd) {
    return new Request(kind, local, remote, immediate, compare, swapOrAdd);
  }

  Message addTo(Message command) {
    return local
        .addTo(remote.addAsRemoteTo(command))
        .with("kind", kind.name())
        .with("immediate", immediate)
        .with("compare", compare)
        .with("swap_or_add", swapOrAdd);
  }
}
