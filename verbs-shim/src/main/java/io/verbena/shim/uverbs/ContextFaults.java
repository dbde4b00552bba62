package io.verbena.shim.uverbs;

import static io.verbena.linux.Errno.EIO;

import io.verbena.device.SoftQueuePair;
import io.verbena.fault.FaultRule;
import io.verbena.link.UverbsCodes;
import io.verbena.linux.ErrnoException;
import io.verbena.linux.StructValue;
import io.verbena.verbs.AsyncEvent;
import io.verbena.verbs.Attribute;
import io.verbena.verbs.Gid;
import io.verbena.verbs.Port;
import io.verbena.verbs.QueuePairState;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** How one open device looks to its program under {@code verbena fault}. */
public final class ContextFaults {
  private static final int POLLING = 2;
  private static final int QP_RESET = 0;
  private static final int QP_ERROR = 6;

  /** After a fatal error a program can only take things down, and see its work flushed. */
  private static final Pattern STILL_SERVED =
      Pattern.compile(
          "ibv_((destroy|dealloc|dereg|close|detach)_.*|post_send|req_notify_cq|query_qp)");

  /**
   * A rule that selects the device.
   *
   * @param queuePair the only one that it applies to, or 0
   */
  public record Applied(FaultRule rule, int queuePair, boolean portDown, String words) {}

  private final UverbsContext context;
  private List<Applied> applied = List.of();
  private long created;
  private boolean fatal;

  ContextFaults(UverbsContext context) {
    this.context = context;
  }

  public void set(List<Applied> changed) {
    if (changed.equals(applied)) {
      return;
    }
    boolean wasDown = isPortDown();
    // A fault that was forgotten would otherwise pass for a bug.
    changed.stream()
        .filter(one -> !applied.contains(one))
        .forEach(one -> context.notes().add("A fault is being injected: " + one.words + "."));
    applied = changed;
    created = 0;
    queuePairs().forEach(this::applyTo);
    if (wasDown != isPortDown() && context.adapter.link().state() == Port.State.ACTIVE) {
      context.onPortEvent(
          context.adapter, wasDown ? AsyncEvent.Type.PORT_ACTIVE : AsyncEvent.Type.PORT_ERROR);
    }
  }

  private Stream<SoftQueuePair> queuePairs() {
    return context.queuePairs().stream().map(SoftQueuePair.class::cast);
  }

  private void applyTo(SoftQueuePair queuePair) {
    queuePair
        .context()
        .receiver()
        .injectFaults(
            applied.stream()
                .filter(one -> one.queuePair == 0 || one.queuePair == queuePair.number())
                .map(Applied::rule)
                .toList(),
            created++);
  }

  /** A verb has succeeded, and may have made a queue pair. */
  void onVerb(String verb) {
    if (!applied.isEmpty() && (verb.startsWith("ibv_create_qp") || verb.equals("ibv_open_qp"))) {
      queuePairs()
          .filter(queuePair -> queuePair.context().receiver().faults() == null)
          .forEach(this::applyTo);
    }
  }

  boolean isPortDown() {
    return applied.stream().anyMatch(Applied::portDown);
  }

  /** Amends the response of ibv_query_port. */
  StructValue amend(StructValue port) {
    return isPortDown()
        ? port.set("state", UverbsCodes.of(Port.State.DOWN)).set("phys_state", POLLING)
        : port;
  }

  /**
   * Moves queue pairs to ERROR: the one of a number unless that is 0, and with a peer unless that
   * is null. Returns how many.
   */
  public int failQueuePairs(int number, @Nullable Gid peer) {
    List<SoftQueuePair> chosen =
        working()
            .filter(pair -> number == 0 || pair.number() == number)
            .filter(
                pair ->
                    peer == null
                        || pair.query(Attribute.ADDRESS_VECTOR)
                            .filter(path -> path.destination().equals(peer))
                            .isPresent())
            .toList();
    for (SoftQueuePair pair : chosen) {
      String why = "that fault was injected.";
      pair.fail(why);
      pair.event(AsyncEvent.Type.QP_FATAL, pair + " is in ERROR: " + why);
    }
    return chosen.size();
  }

  private Stream<SoftQueuePair> working() {
    return queuePairs()
        .filter(
            pair -> pair.state() != QueuePairState.RESET && pair.state() != QueuePairState.ERROR);
  }

  /** Gives the device a fatal error. Returns 1, or 0 if it had one already. */
  public int failDevice() {
    if (fatal) {
      return 0;
    }
    fatal = true;
    context.notes().add("A fault is being injected: the device has had a fatal error.");
    working().toList().forEach(pair -> pair.fail("the device has had a fatal error."));
    context.onPortEvent(context.adapter, AsyncEvent.Type.DEVICE_FATAL);
    return 1;
  }

  void checkServed(String verb, StructValue command) {
    if (fatal
        && !STILL_SERVED.matcher(verb).matches()
        && !(verb.equals("ibv_modify_qp") && stops(command))) {
      throw new ErrnoException(
          EIO,
          "%s: A fatal error of the device was injected. Close the device, and open it again.",
          verb);
    }
  }

  private static boolean stops(StructValue modification) {
    int state = modification.getInt("qp_state");
    return (modification.getInt("attr_mask") & UverbsCodes.QP_STATE) != 0
        && (state == QP_RESET || state == QP_ERROR);
  }
}
