package io.verbena.verbs;

/** Room for one incoming SEND: {@code new ReceiveRequest().id(7).add(region.slice(0, 4096))}. */
public final class ReceiveRequest extends WorkRequest<ReceiveRequest> {
  public ReceiveRequest() {}

  @Override
  ReceiveRequest self() {
    return this;
  }
}
