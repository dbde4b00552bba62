package io.verbena.interop.testbed;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.interop.peer.PeerMessage;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.DatagramService;
import io.verbena.verbs.QueuePairState;
import io.verbena.verbs.QueuePairType;
import io.verbena.verbs.SendRequest.Placement;
import io.verbena.verbs.WorkCompletion;

/** A queue pair of either peer. Posting returns the work request's ID. */
public final class Qp {
  private final Peer peer;
  private final QueuePairType type;
  private final int number;
  private long lastId;

  Qp(Peer peer, QueuePairType type, int number) {
    this.type = type;
    this.peer = peer;
    this.number = number;
  }

  public Peer peer() {
    return peer;
  }

  public QueuePairType type() {
    return type;
  }

  /** Where datagrams for this queue pair go. */
  public Destination destination() {
    return new Destination(peer.address(), number, DatagramService.RDMA_CM_QKEY);
  }

  public int number() {
    return number;
  }

  void connect(Qp other, int sendPsn, int receivePsn, ConnectionAttributes tuning) {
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

  public long postReceive(PeerMemory into) {
    return post(into.addTo(command("post_receive")));
  }

  public long post(PeerRequest request) {
    return post(request.addTo(command("post_send")));
  }

  public long postDatagram(PeerRequest send, Destination to, ConnectionAttributes tuning) {
    return post(send.addTo(to.addTo(tuning.addTo(command("post_datagram")))));
  }

  /**
   * Sends to the source of the last completion, which must be a datagram's.
   *
   * @param send its memory must start where that datagram's header ends
   */
  public long postReply(PeerRequest send) {
    return post(send.addTo(command("post_reply")).with("qkey", DatagramService.RDMA_CM_QKEY));
  }

  public long postAtomicWrite(PeerMemory word, long value) {
    return post(word.addAsRemoteTo(command("post_atomic_write")).with("value", value));
  }

  /** Flushes a range, or else the whole region that it is in. */
  public long postFlush(PeerMemory range, Placement placement, boolean wholeRegion) {
    return post(
        range
            .addAsRemoteTo(command("post_flush"))
            .with("length", range.length())
            .with("placement", placement.name())
            .with("whole", wholeRegion));
  }

  /** Binds a window for READ and WRITE, and returns the range under the window's new key. */
  public PeerMemory bind(PeerWindow window, PeerMemory range) {
    PeerMessage bind = range.addTo(command("post_bind")).with("window", window.index());
    int key = peer.ask(bind.with("id", ++lastId)).integer("rkey");
    assertThat(expect(lastId, CompletionStatus.SUCCESS).kind())
        .isEqualTo(WorkCompletion.Kind.BIND_WINDOW);
    return range.withRkey(key);
  }

  private long post(PeerMessage command) {
    peer.ask(command.with("id", ++lastId));
    return lastId;
  }

  /** Waits for the next completion, which must be of this request and have this status. */
  public PeerCompletion expect(long id, CompletionStatus status) {
    PeerMessage command = command("next_completion").with("seconds", Peer.PATIENCE.toSeconds());
    PeerCompletion next = new PeerCompletion(peer.ask(command));
    assertThat(next.status()).as("%s: %s", peer, next.fields()).isEqualTo(status);
    assertThat(next.id()).as("%s: %s", peer, next.fields()).isEqualTo(id);
    return next;
  }

  PeerMessage command(String name) {
    return new PeerMessage(name).with("qpn", number);
  }
}
