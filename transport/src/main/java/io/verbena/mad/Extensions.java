package io.verbena.mad;

import io.verbena.engine.Timers;
import io.verbena.link.Route;
import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.Vendor;
import io.verbena.qp.Agreement;
import io.verbena.verbs.Extension;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Tells peers which of Verbena's extensions this device has, and asks which they have. */
public final class Extensions {
  private static final MadService.Topic TOPIC =
      new MadService.Topic(
          Vendor.VERBENA_CLASS, Vendor.VERBENA_CLASS_VERSION, Vendor.VERBENA_OUI, Mad.METHOD_GET);

  private static final Exchange.Patience PATIENCE =
      new Exchange.Patience(Timers.nanosOfExponent(16), 7);

  private static final Agreement ALL = new Agreement(Set.of(Extension.MASKED_ATOMICS), "has it");
  private static final Agreement NONE = new Agreement(Set.of(), "is a Verbena without it");
  private static final Agreement REFUSED = new Agreement(Set.of(), "answered as a standard peer");
  private static final Agreement SILENT =
      new Agreement(Set.of(), "did not answer when asked, so it counts as a standard peer");

  private final MadService service;

  public Extensions(MadService service) {
    this.service = service;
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
    return Exchange.start(
        service,
        to,
        Message.of(ours()),
        PATIENCE,
        true,
        done -> result.accept(read(done.response())));
  }

  private static Mad ours() {
    return TOPIC
        .create()
        .set(Mad.ATTRIBUTE_ID, Vendor.EXTENSIONS_ATTRIBUTE)
        .set(Vendor.EXTENSIONS, Vendor.MASKED_ATOMICS);
  }

  /** Linux refuses by sending our own MAD back with a status, so the status comes first. */
  private static Agreement read(@Nullable Message response) {
    if (response == null) {
      return SILENT;
    }
    Mad mad = response.header();
    if (mad.get(Mad.STATUS) != 0 || mad.get(Vendor.OUI) != Vendor.VERBENA_OUI) {
      return REFUSED;
    }
    return (mad.getLong(Vendor.EXTENSIONS) & Vendor.MASKED_ATOMICS) != 0 ? ALL : NONE;
  }
}
