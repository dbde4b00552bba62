package io.verbena.mad;

import static java.util.Objects.requireNonNull;

import io.verbena.congestion.ExtensionOffer;
import io.verbena.engine.Engine;
import io.verbena.engine.EngineCounters;
import io.verbena.link.LocalPort;
import io.verbena.link.PortShare;
import io.verbena.link.RocePort;
import io.verbena.link.Route;
import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.VendorMad;
import io.verbena.qp.AgreedExtensions;
import io.verbena.qp.CarriedMtus;
import io.verbena.timer.Timers;
import io.verbena.verbs.Counter;
import io.verbena.verbs.Extension;
import io.verbena.verbs.IoMode;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Tells peers which of Verbena's extensions this device has, and asks which they have. */
public final class ExtensionNegotiator {
  private static final MadService.Topic TOPIC =
      new MadService.Topic(
          VendorMad.VERBENA_CLASS,
          VendorMad.VERBENA_CLASS_VERSION,
          VendorMad.VERBENA_OUI,
          Mad.METHOD_GET);

  private static final long TRY_NANOS = Timers.nanosOfExponent(16);
  private static final MadTransaction.RetryPolicy RETRY_POLICY =
      new MadTransaction.RetryPolicy(TRY_NANOS, 7);

  private static final long LATEST_JOIN_NANOS = 2 * TRY_NANOS;

  private final Map<Subject, Question> questions = new HashMap<>();
  private final PeerMtus mtus = new PeerMtus();
  private final @Nullable TrainProber trains;
  private final MadService service;
  private final Timers timers;
  private final EngineCounters counters;
  private final ExtensionOffer offer;
  private final int bufferBytes;

  public ExtensionNegotiator(MadService service, Engine engine, LocalPort port) {
    this.service = service;
    timers = engine.timers();

    trains =
        port instanceof RocePort roce && roce.io() != IoMode.SIMULATED
            ? new TrainProber(service, roce, TOPIC)
            : null;
    counters = engine.counters();
    offer = engine.offer();
    bufferBytes = port instanceof RocePort roce ? roce.receiveBufferBytes() : 0;
    service.register(List.of(TOPIC), this::serve);
  }

  private boolean serve(AssembledMad request, MadAddress from) {
    boolean known =
        !request.rmpp() && request.header().get(Mad.ATTRIBUTE_ID) == VendorMad.EXTENSIONS_ATTRIBUTE;
    if (known) {
      mtus.heard(from.route(), request.header().get(VendorMad.CARRIED_MTU));
    }
    Mad response =
        ours(from.route()).set(Mad.TRANSACTION_ID, request.header().getLong(Mad.TRANSACTION_ID));
    service.answer(from, response, known ? 0 : Mad.UNSUPPORTED_ATTRIBUTE);
    return true;
  }

  /** Finds out whether trains reach the device at the end of a route, unless that is known. */
  public void probeTrains(Route route, int pkey) {
    if (trains != null) {
      trains.probe(new MadAddress(route, Mad.GSI_QP, pkey));
    }
  }

  /** As {@link PeerMtus#watch}. */
  public Runnable watchMtu(Route route, Consumer<CarriedMtus> watcher) {
    return mtus.watch(route, watcher);
  }

  /**
   * Asks the device at the end of a route, and returns what cancels that. {@code result} runs
   * inside the engine. Queue pairs that ask at once share one question, so that many do not fill
   * the link.
   */
  public Runnable ask(Route route, int pkey, int peerQueuePair, Consumer<AgreedExtensions> result) {
    int slot = route.lid() == 0 ? peerQueuePair >>> (24 - PortShare.SLOT_BITS) : 0;
    Question question =
        questions.computeIfAbsent(
            new Subject(route.farEnd(), route.gidIndex(), pkey, slot),
            subject -> new Question(subject, route));
    return question.add(result);
  }

  /** The slot says which of the processes that share the peer's UDP port is to answer. */
  private record Subject(Route.FarEnd peer, int gidIndex, int pkey, int slot) {}

  private final class Question {
    private final Subject subject;
    private final MadAddress to;

    /** Each with the time at which it asked. */
    private final Map<Consumer<AgreedExtensions>, Long> askers = new LinkedHashMap<>();

    private @Nullable MadTransaction transaction;
    private long startNanos;

    Question(Subject subject, Route route) {
      this.subject = subject;
      to = new MadAddress(route, Mad.GSI_QP, subject.pkey);
    }

    Runnable add(Consumer<AgreedExtensions> asker) {
      askers.put(asker, timers.now());
      if (transaction == null) {
        start();
      }
      return () -> {
        askers.remove(asker);
        endIfUnwanted();
      };
    }

    private void start() {
      startNanos = timers.now();
      Mad question =
          ours(to.route())
              .set(Mad.ATTRIBUTE_MODIFIER, subject.slot << (Integer.SIZE - PortShare.SLOT_BITS));
      transaction =
          new MadTransaction(
                  service, to, AssembledMad.of(question), RETRY_POLICY, true, this::onEnd)
              .start();
    }

    /** Silence does not count for one that joined when few tries were left. */
    private void onEnd(MadTransaction done) {
      AssembledMad response = done.response();
      if (response != null) {
        Mad answer = response.header();
        mtus.heard(to.route(), isVerbenas(answer) ? answer.get(VendorMad.CARRIED_MTU) : 0);
      }
      for (var asker : List.copyOf(askers.entrySet())) {
        if (done.response() != null || asker.getValue() - startNanos < LATEST_JOIN_NANOS) {
          askers.remove(asker.getKey());
          asker.getKey().accept(read(response, timers.now() - startNanos));
        }
      }
      if (!endIfUnwanted()) {
        start();
      }
    }

    private boolean endIfUnwanted() {
      if (askers.isEmpty() && questions.remove(subject, this)) {
        requireNonNull(transaction).cancel();
      }
      return askers.isEmpty();
    }
  }

  private Mad ours(Route route) {
    byte[] names = String.join(",", offer.names()).getBytes(StandardCharsets.US_ASCII);
    return TOPIC
        .create()
        .set(Mad.ATTRIBUTE_ID, VendorMad.EXTENSIONS_ATTRIBUTE)
        .set(
            VendorMad.EXTENSIONS,
            VendorMad.MASKED_ATOMICS | (offer.selectiveRepeat() ? VendorMad.SELECTIVE_REPEAT : 0))
        .set(VendorMad.RECEIVE_BUFFER, bufferBytes)
        .set(VendorMad.CARRIED_MTU, route.leavesHost() ? route.carriedMtu().bytes() : 0)
        .set(
            VendorMad.CONGESTION_CONTROLS,
            Arrays.copyOf(names, VendorMad.CONGESTION_CONTROLS.bytes()));
  }

  /** Linux refuses by sending our own MAD back with a status, so the status comes first. */
  private static boolean isVerbenas(Mad response) {
    return response.get(Mad.STATUS) == 0 && response.get(VendorMad.OUI) == VendorMad.VERBENA_OUI;
  }

  private AgreedExtensions read(@Nullable AssembledMad response, long elapsedNanos) {
    if (response == null) {
      counters.increment(Counter.PEERS_SILENT);
      return standard("did not answer when asked, so it counts as a standard peer", 0);
    }
    // After a second try it is not known which was answered.
    long roundTrip = elapsedNanos < TRY_NANOS ? elapsedNanos : 0;
    Mad mad = response.header();
    if (!isVerbenas(mad)) {
      counters.increment(Counter.PEERS_STANDARD);
      return standard("answered as a standard peer", roundTrip);
    }
    counters.increment(Counter.PEERS_VERBENA);
    long theirs = mad.getLong(VendorMad.EXTENSIONS);
    Set<Extension> both = EnumSet.noneOf(Extension.class);
    if ((theirs & VendorMad.MASKED_ATOMICS) != 0) {
      both.add(Extension.MASKED_ATOMICS);
    }
    if ((theirs & VendorMad.SELECTIVE_REPEAT) != 0 && offer.selectiveRepeat()) {
      both.add(Extension.SELECTIVE_REPEAT);
    }
    String text =
        new String(mad.getBytes(VendorMad.CONGESTION_CONTROLS), StandardCharsets.US_ASCII);
    List<String> names = Stream.of(text.split("[,\0]")).filter(ExtensionOffer::isName).toList();
    return new AgreedExtensions(
        Set.copyOf(both),
        "is a Verbena without it",
        offer.with(names),
        mad.get(VendorMad.RECEIVE_BUFFER),
        roundTrip);
  }

  private AgreedExtensions standard(String how, long roundTripNanos) {
    return new AgreedExtensions(Set.of(), how, offer.alone("The peer " + how), 0, roundTripNanos);
  }
}
