package io.verbena.mad;

import static java.util.Objects.requireNonNull;

import io.verbena.link.LocalPort;
import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.Rmpp;
import io.verbena.resource.DeviceLimits;
import io.verbena.spi.VerbsErrors;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.Limit;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/**
 * An agent as Linux gives one to libibumad: whole messages as bytes, with RMPP done underneath. It
 * owns the top half of its requests' transaction IDs. Used inside the engine.
 */
public final class RawMadAgent {
  /** The most sends that may be unfinished at once. */
  public static final int MAX_TRANSACTIONS = 1 << 14;

  /** The retries of an RMPP transfer whose sender gave no timeout. */
  private static final MadTransaction.RetryPolicy RMPP_RETRY_POLICY =
      new MadTransaction.RetryPolicy(TimeUnit.MILLISECONDS.toNanos(500), 7);

  /**
   * The other end of a message.
   *
   * @param pkeyIndex an entry of our own port's table
   */
  public record Peer(AddressVector path, int queuePair, int pkeyIndex) {}

  /** Takes what comes for the agent, inside the engine. */
  public interface Listener {
    /**
     * A request or a response: 256 bytes, or the headers and all data of an RMPP transfer. Returns
     * whether there was room for it.
     */
    boolean received(byte[] message, Peer from);

    /** The first 256 bytes of a request that got no response, as it was sent. */
    void timedOut(byte[] request, Peer to);
  }

  private final MadService service;
  private final List<MadService.Topic> topics;
  private final Listener listener;

  /** The top half of the agent's transaction IDs. */
  private final long number;

  private final Set<MadTransaction> transactions = new HashSet<>();

  /** Registers for all of the topics, of which there may be none, or refuses. */
  public RawMadAgent(MadService service, List<MadService.Topic> topics, Listener listener) {
    this.service = service;
    this.topics = List.copyOf(topics);
    this.listener = listener;
    number = (long) service.random.nextInt() << Integer.SIZE;
    service.register(topics, this::deliver);
  }

  /**
   * Sends one MAD, whose trailing zeros may be missing; or, if its class has RMPP and the Active
   * flag is set, its headers and any amount of data.
   *
   * @param timeoutNanos how long each try waits for a response, or 0 if none is due
   */
  public void send(byte[] bytes, Peer to, long timeoutNanos, int retries) {
    AssembledMad message = parse(bytes);
    Mad header = message.header();
    if (!header.isResponse()) {
      header.set(
          Mad.TRANSACTION_ID, number | Integer.toUnsignedLong(header.get(Mad.TRANSACTION_ID)));
    }
    LocalPort port = service.port;
    int pkeyIndex = VerbsErrors.checkRange("pkey_index", to.pkeyIndex, 0, port.pkeys().size() - 1);
    MadAddress address =
        new MadAddress(port.route(to.path), to.queuePair, port.pkeys().get(pkeyIndex));
    boolean awaitsResponse = timeoutNanos > 0 && !header.isResponse();
    if (!awaitsResponse && !message.rmpp()) {
      service.send(address, message.toMad());
      return;
    }
    if (transactions.size() >= MAX_TRANSACTIONS) {
      throw VerbsErrors.exhausted(
          "The agent has " + MAX_TRANSACTIONS + " unfinished sends. Wait for some.");
    }
    MadTransaction.RetryPolicy retryPolicy =
        awaitsResponse ? new MadTransaction.RetryPolicy(timeoutNanos, retries) : RMPP_RETRY_POLICY;
    MadTransaction transaction =
        new MadTransaction(
                service,
                address,
                message,
                retryPolicy,
                awaitsResponse,
                ended -> {
                  transactions.remove(ended);
                  if (ended.response() != null) {
                    deliver(ended.response(), requireNonNull(ended.responder()));
                  } else if (awaitsResponse) {
                    listener.timedOut(bytesOf(AssembledMad.of(header)), to);
                  }
                })
            .startAsIs();
    if (!transaction.hasEnded()) {
      transactions.add(transaction);
    }
  }

  private static AssembledMad parse(byte[] bytes) {
    if (bytes.length < Mad.HEADER_LENGTH) {
      throw VerbsErrors.invalid(
          "A MAD has at least " + Mad.HEADER_LENGTH + " bytes, not " + bytes.length + ".");
    }
    Mad header = Mad.read(ByteBuffer.wrap(Arrays.copyOf(bytes, Mad.LENGTH)), 0);
    int managementClass = header.get(Mad.MGMT_CLASS);
    boolean rmpp = Rmpp.isUsedBy(managementClass) && header.get(Rmpp.ACTIVE) != 0;
    int offset = Rmpp.dataOffset(managementClass);
    long most = rmpp ? offset + DeviceLimits.of(Limit.RMPP_TRANSFER_BYTES) : Mad.LENGTH;
    if (bytes.length > most) {
      throw VerbsErrors.invalid(
          "This kind of MAD has at most " + most + " bytes, not " + bytes.length + ".");
    }
    return rmpp
        ? new AssembledMad(
            header, Arrays.copyOfRange(bytes, Math.min(offset, bytes.length), bytes.length), true)
        : AssembledMad.of(header);
  }

  private boolean deliver(AssembledMad message, MadAddress from) {
    int pkeyIndex = Math.max(0, service.port.pkeys().indexOf(from.pkey()));
    return listener.received(
        bytesOf(message), new Peer(from.route().toPath(), from.queuePair(), pkeyIndex));
  }

  private static byte[] bytesOf(AssembledMad message) {
    int offset = Rmpp.dataOffset(message.header().get(Mad.MGMT_CLASS));
    return ByteBuffer.allocate(offset + message.data().length)
        .put(message.header().getBytes(Mad.range(0, offset)))
        .put(message.data())
        .array();
  }

  /** Frees the topics, and forgets what was under way. */
  public void close() {
    service.unregister(topics);
    transactions.forEach(MadTransaction::cancel);
    transactions.clear();
  }
}
