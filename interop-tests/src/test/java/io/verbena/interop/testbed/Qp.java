package io.verbena.interop.testbed;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.interop.peer.Message;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.QueuePairState;

/** A queue pair of either peer. Posting returns the work request's ID. */
public final class Qp {
  private final Peer peer;
  private final int number;
  private long lastId;

  Qp(Peer peer, int number) {
    this.peer = peer;
    this.number = number;
  }

  public Peer peer() {
    return peer;
  }

  public int number() {
    return number;
  }

  void connect(Qp other, int sendPsn, int receivePsn, Tuning tuning) {
    peer.ask(
        tuning
            .addTo(command("connect_qp"))
            .with("peer_address", other.peer.address())
            .with("peer_qpn", other.number)
            .with("send_psn", sendPsn)
            .with("receive_psn", receivePsn));
  }

  public QueuePairState state() {
    return QueuePairState.valueOf(peer.ask(command("state")).text("state"));
  }

  public long postReceive(Memory into) {
    peer.ask(into.addTo(command("post_receive")).with("id", ++lastId));
    return lastId;
  }

  public long post(Request request) {
    peer.ask(request.addTo(command("post_send")).with("id", ++lastId));
    return lastId;
  }

  /** Waits for the next completion, which must be of this request and have this status. */
  public Completion expect(long id, CompletionStatus status) {
    Message command = command("next_completion").with("seconds", Peer.PATIENCE.toSeconds());
    Completion next = new Completion(peer.ask(command));
    assertThat(next.status()).as("%s: %s", peer, next.fields()).isEqualTo(status);
    assertThat(next.id()).as("%s: %s", peer, next.fields()).isEqualTo(id);
    return next;
  }

  private Message command(String name) {
    return new Message(name).with("qpn", number);
  }
}
