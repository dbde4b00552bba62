package io.verbena.mad;

import io.verbena.congestion.Abilities;
import io.verbena.engine.Counters;
import io.verbena.engine.Engine;
import io.verbena.engine.Timers;
import io.verbena.link.LocalPort;
import io.verbena.link.RocePort;
import io.verbena.link.Route;
import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.Vendor;
import io.verbena.qp.Agreement;
import io.verbena.verbs.Counter;
import io.verbena.verbs.Extension;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Tells peers which of Verbena's extensions this device has, and asks which they have. */
public final class Extensions {
  private static final MadService.Topic TOPIC =
      new MadService.Topic(
          Vendor.VERBENA_CLASS, Vendor.VERBENA_CLASS_VERSION, Vendor.VERBENA_OUI, Mad.METHOD_GET);

  private static final long TRY_NANOS = Timers.nanosOfExponent(16);
  private static final Exchange.Patience PATIENCE = new Exchange.Patience(TRY_NANOS, 7);

  private final MadService service;
  private final Timers timers;
  private final Counters counters;
  private final Abilities abilities;
  private final int bufferBytes;

  public Extensions(MadService service, Engine engine, LocalPort port) {
    this.service = service;
    timers = engine.timers();
    counters = engine.counters();
    abilities = engine.abilities();
    bufferBytes = port instanceof RocePort roce ? roce.receiveBufferBytes() : 0;
    service.register(List.of(TOPIC), this::serve);
  }

  private boolean serve(Message request, MadAddress from) {
    boolean known =
        !request.rmpp() && request.header().get(Mad.ATTRIBUTE_ID) == Vendor.EXTENSIONS_ATTRIBUTE;
    Mad response = ours().set(Mad.TRANSACTION_ID, request.header().getLong(Mad.TRANSACTION_ID));
    service.answer(from, response, known ? 0 : Mad.UNSUPPORTED_ATTRIBUTE);
    return true;
  }

  /** Asks the device at the end of a route. {@code result} runs inside the engine. */
  public Exchange ask(Route route, int pkey, Consumer<Agreement> result) {
    MadAddress to = new MadAddress(route, Mad.GSI_QP, pkey);
    long start = timers.now();
    return Exchange.start(
        service,
        to,
        Message.of(ours()),
        PATIENCE,
        true,
        done -> result.accept(read(done.response(), timers.now() - start)));
  }

  private Mad ours() {
    byte[] names = String.join(",", abilities.names()).getBytes(StandardCharsets.US_ASCII);
    return TOPIC
        .create()
        .set(Mad.ATTRIBUTE_ID, Vendor.EXTENSIONS_ATTRIBUTE)
        .set(
            Vendor.EXTENSIONS,
            Vendor.MASKED_ATOMICS | (abilities.selectiveRepeat() ? Vendor.SELECTIVE_REPEAT : 0))
        .set(Vendor.RECEIVE_BUFFER, bufferBytes)
        .set(Vendor.CONGESTION_CONTROLS, Arrays.copyOf(names, Vendor.CONGESTION_CONTROLS.bytes()));
  }

  /** Linux refuses by sending our own MAD back with a status, so the status comes first. */
  private Agreement read(@Nullable Message response, long elapsedNanos) {
    if (response == null) {
      counters.increment(Counter.PEERS_SILENT);
      return standard("did not answer when asked, so it counts as a standard peer", 0);
    }
    // After a second try it is not known which was answered.
    long roundTrip = elapsedNanos < TRY_NANOS ? elapsedNanos : 0;
    Mad mad = response.header();
    if (mad.get(Mad.STATUS) != 0 || mad.get(Vendor.OUI) != Vendor.VERBENA_OUI) {
      counters.increment(Counter.PEERS_STANDARD);
      return standard("answered as a standard peer", roundTrip);
    }
    counters.increment(Counter.PEERS_VERBENA);
    long theirs = mad.getLong(Vendor.EXTENSIONS);
    Set<Extension> both = EnumSet.noneOf(Extension.class);
    if ((theirs & Vendor.MASKED_ATOMICS) != 0) {
      both.add(Extension.MASKED_ATOMICS);
    }
    if ((theirs & Vendor.SELECTIVE_REPEAT) != 0 && abilities.selectiveRepeat()) {
      both.add(Extension.SELECTIVE_REPEAT);
    }
    String text = new String(mad.getBytes(Vendor.CONGESTION_CONTROLS), StandardCharsets.US_ASCII);
    List<String> names = Stream.of(text.split("[,\0]")).filter(Abilities::isName).toList();
    return new Agreement(
        Set.copyOf(both),
        "is a Verbena without it",
        abilities.with(names),
        mad.get(Vendor.RECEIVE_BUFFER),
        roundTrip);
  }

  private Agreement standard(String how, long roundTripNanos) {
    return new Agreement(Set.of(), how, abilities.alone("The peer " + how), 0, roundTripNanos);
  }
}
