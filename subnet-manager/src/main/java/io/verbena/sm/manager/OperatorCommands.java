package io.verbena.sm.manager;

import io.verbena.sm.performance.CableEnd;
import io.verbena.sm.plan.RoutingPlan;
import io.verbena.sm.routing.CheckedRouting;
import io.verbena.sm.status.SmRequest;
import io.verbena.sm.status.SmRequest.Answer;
import io.verbena.sm.status.SmRequest.Kind;
import io.verbena.sm.sweep.SubnetView;
import io.verbena.sm.sweep.Sweeper;
import io.verbena.sm.text.OperatorLog;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;

/** Does what {@code sm drain}, {@code sm reroute} and {@code sm plan --live} ask of the master. */
record OperatorCommands(Sweeper sweeper, SweepRequests requests, Sweep sweep, OperatorLog log) {
  /** Sweeps once. Only the thread that sweeps may call it. */
  interface Sweep {
    void run() throws IOException;
  }

  /** Any thread may call it. It returns when the switches have the new tables. */
  Answer answer(SmRequest request) throws IOException {
    if (request.kind() == Kind.PLAN || request.kind() == Kind.PLAN_AND_DRAW) {
      SubnetView view = sweeper.view();
      RoutingPlan plan = new RoutingPlan(routing(view), view.conditions(), request.arguments());
      return new Answer(
          plan.isSound(),
          plan.report(),
          request.kind() == Kind.PLAN ? List.of() : plan.svg().lines().toList());
    }
    FutureTask<Answer> task = new FutureTask<>(() -> change(request));
    requests.addCommand(task);
    try {
      return task.get();
    } catch (ExecutionException e) {
      Throwable cause = Objects.requireNonNullElse(e.getCause(), e);
      throw new IOException(
          Objects.requireNonNullElse(cause.getMessage(), "The subnet manager is stopping."), cause);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IOException("Interrupted.", e);
    }
  }

  private static CheckedRouting routing(SubnetView view) throws IOException {
    CheckedRouting routing = view.routing();
    if (routing == null) {
      throw new IOException(
          "This subnet manager is not the master, or has yet to bring the subnet up.");
    }
    return routing;
  }

  private Answer change(SmRequest request) throws IOException {
    CheckedRouting before = routing(sweeper.view());
    List<CableEnd> named = new ArrayList<>();
    if (request.kind() == Kind.REROUTE) {
      log.info("The operator has asked for new routes.");
      sweeper.reroute();
    } else {
      named.add(
          sweeper.drain(String.join(" ", request.arguments()), request.kind() == Kind.UNDO_DRAIN));
    }
    sweep.run();
    SubnetView view = sweeper.view();
    CheckedRouting after = routing(view);
    List<String> lines = new ArrayList<>();
    view.conditions().stream()
        .filter(link -> named.stream().anyMatch(link::touches))
        .forEach(link -> lines.add(link.toString()));
    boolean inPlace = sweeper.areTablesInPlace();
    lines.add(
        inPlace
            ? String.format(
                Locale.ROOT,
                "%,d table entries have changed, and the busiest link has %,d routes, where it had %,d.",
                after.changesSince(before).entries(),
                after.verdict().maxLoad(),
                before.verdict().maxLoad())
            : "Some switches have not taken their new tables yet: see the log.");
    return new Answer(inPlace, lines, List.of());
  }
}
