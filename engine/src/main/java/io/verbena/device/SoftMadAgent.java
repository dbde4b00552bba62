package io.verbena.device;

import static java.util.Objects.requireNonNull;

import io.verbena.mad.AssembledMad;
import io.verbena.mad.MadAddress;
import io.verbena.mad.MadService;
import io.verbena.mad.MadTransaction;
import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.VendorMad;
import io.verbena.spi.VerbsErrors;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.Limit;
import io.verbena.verbs.MadAgent;
import io.verbena.verbs.MadAgentOptions;
import io.verbena.verbs.MadMessage;
import io.verbena.verbs.VerbsException;
import io.verbena.wait.ThreadScheduler;
import io.verbena.wait.WaitQueue;
import java.io.IOException;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A program's agent for management datagrams. */
final class SoftMadAgent implements MadAgent {
  /** For a transfer whose sender gave no timeout: four seconds for each step. */
  private static final MadTransaction.RetryPolicy DEFAULT_PATIENCE =
      new MadTransaction.RetryPolicy(TimeUnit.MILLISECONDS.toNanos(200), 19);

  private final class Received implements Request {
    private final AssembledMad request;
    private final MadAddress from;

    Received(AssembledMad request, MadAddress from) {
      this.request = request;
      this.from = from;
    }

    @Override
    public MadMessage message() {
      return MadMessageCodec.decode(request);
    }

    @Override
    public AddressVector source() {
      return from.route().toPath();
    }

    @Override
    public long transactionId() {
      return request.header().getLong(Mad.TRANSACTION_ID);
    }

    @Override
    public void respond(MadMessage response) throws IOException {
      AssembledMad message = encode(response, true);
      message.header().set(Mad.TRANSACTION_ID, transactionId());
      run(from, message, DEFAULT_PATIENCE, false);
    }
  }

  private final SoftDevice device;
  private final MadService.Topic topic;
  private final List<MadService.Topic> served;
  private final int pkey;
  private final ReferenceCount references;
  private final WaitQueue signal = new WaitQueue();
  private final ArrayDeque<Received> requests = new ArrayDeque<>();
  private final Set<MadTransaction> exchanges = new LinkedHashSet<>();
  private volatile boolean anyRequest;

  /** Called inside the first engine. */
  SoftMadAgent(SoftDevice device, MadAgentOptions options) {
    int managementClass = options.managementClass();
    if (VendorMad.hasOui(managementClass) != (options.oui() != 0)) {
      throw VerbsErrors.invalid(
          "oui is 0x%06x for class 0x%02x. Classes 0x30 to 0x4F need one, and no others have one."
              .formatted(options.oui(), managementClass));
    }
    List<Integer> pkeys = device.port().pkeys();
    this.device = device;
    this.pkey =
        pkeys.get(VerbsErrors.checkRange("pkeyIndex", options.pkeyIndex(), 0, pkeys.size() - 1));
    this.topic = new MadService.Topic(managementClass, options.classVersion(), options.oui(), 0);
    this.served =
        options.methods().stream()
            .map(
                method ->
                    new MadService.Topic(
                        managementClass, options.classVersion(), options.oui(), method))
            .toList();
    device.mads.register(served, this::serve);
    try {
      references = new ReferenceCount(device, Limit.MAD_AGENTS, "MAD agent", "others");
    } catch (VerbsException e) {
      device.mads.unregister(served);
      throw e;
    }
    device.agents.add(this);
  }

  private boolean serve(AssembledMad request, MadAddress from) {
    if (!device.mads.budget().take(request.data().length)) {
      return false;
    }
    requests.add(new Received(request, from));
    anyRequest = true;
    signal.wakeAll();
    return true;
  }

  @Override
  public Optional<Request> nextRequest(Duration timeout) throws IOException {
    try {
      return device.take(
          signal,
          () -> anyRequest || references.isClosed(),
          ThreadScheduler.nanos(timeout),
          () -> {
            checkOpen();
            return poll();
          });
    } catch (InterruptedException e) {
      throw device.driver.interrupted("waiting for a MAD");
    }
  }

  private @Nullable Request poll() {
    Received oldest = requests.poll();
    anyRequest = !requests.isEmpty();
    if (oldest != null) {
      device.mads.budget().giveBack(oldest.request.data().length);
    }
    return oldest;
  }

  @Override
  public MadMessage request(AddressVector to, MadMessage request, Duration timeout, int retries)
      throws IOException {
    if (!timeout.isPositive()) {
      throw VerbsErrors.invalid("timeout is " + timeout + ": use a positive duration.");
    }
    MadTransaction.RetryPolicy patience =
        new MadTransaction.RetryPolicy(
            ThreadScheduler.nanos(timeout), VerbsErrors.checkRange("retries", retries, 0, 1000));
    return MadMessageCodec.decode(
        requireNonNull(run(addressOf(to), encode(request, false), patience, true)));
  }

  @Override
  public void send(AddressVector to, MadMessage message) throws IOException {
    run(addressOf(to), encode(message, false), DEFAULT_PATIENCE, false);
  }

  private MadAddress addressOf(AddressVector path) {
    return new MadAddress(
        device.port().route(path), MadService.queuePairOf(topic.managementClass()), pkey);
  }

  private AssembledMad encode(MadMessage message, boolean response) {
    AssembledMad encoded = MadMessageCodec.encode(topic, message);
    if (encoded.header().isResponse() != response) {
      throw VerbsErrors.invalid(
          "method is 0x%02x. A response, and nothing else, has bit 0x80 or is a TrapRepress."
              .formatted(message.method()));
    }
    return encoded;
  }

  private @Nullable AssembledMad run(
      MadAddress to,
      AssembledMad message,
      MadTransaction.RetryPolicy patience,
      boolean awaitsResponse)
      throws IOException {
    MadTransaction exchange =
        device.call(
            () -> {
              references.checkOpen();
              MadTransaction started =
                  new MadTransaction(
                          device.mads, to, message, patience, awaitsResponse, _ -> signal.wakeAll())
                      .start();
              exchanges.add(started);
              return started;
            });
    boolean finished = exchange.hasEnded();
    try {
      device.driver.await(signal, exchange::hasEnded, ThreadScheduler.FOR_EVER);
    } catch (InterruptedException e) {
      throw device.driver.interrupted("waiting for " + to.route());
    } finally {
      device.runLocked(
          () -> {
            exchange.cancel();
            exchanges.remove(exchange);
          });
    }
    if (exchange.failure() != null) {
      throw new SocketTimeoutException(exchange.failure());
    }
    if (!finished && exchange.response() == null) {
      checkOpen();
    }
    return exchange.response();
  }

  private void checkOpen() throws SocketException {
    if (references.isClosed()) {
      throw new SocketException("The MAD agent is closed.");
    }
  }

  @Override
  public void close() {
    references.close(
        () -> {
          device.mads.unregister(served);
          device.agents.remove(this);
          exchanges.forEach(MadTransaction::cancel);
          while (anyRequest) {
            poll();
          }
          signal.wakeAll();
        });
  }
}
