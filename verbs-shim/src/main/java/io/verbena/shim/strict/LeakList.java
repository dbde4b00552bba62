package io.verbena.shim.strict;

import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** Counts what a process has made and not freed, by the verbs that succeed. */
final class LeakList {
  private static final int MOST_NAMED = 3;

  /** In the order in which a program has to free them. */
  enum Kind {
    QUEUE_PAIR("queue pair", "ibv_destroy_qp", "ibv_create_qp", "ibv_create_qp_ex", "ibv_open_qp"),
    CM_ID("rdma_cm ID", "rdma_destroy_id"),
    SHARED_QUEUE("shared receive queue", "ibv_destroy_srq", "ibv_create_srq", "ibv_create_srq_ex"),
    COMPLETION_QUEUE("completion queue", "ibv_destroy_cq", "ibv_create_cq", "ibv_create_cq_ex"),
    ADDRESS_HANDLE("address handle", "ibv_destroy_ah", "ibv_create_ah"),
    WINDOW("window", "ibv_dealloc_mw", "ibv_alloc_mw"),
    REGION("region", "ibv_dereg_mr", "ibv_reg_mr"),
    XRC_DOMAIN("XRC domain", "ibv_close_xrcd", "ibv_open_xrcd"),
    PROTECTION_DOMAIN(
        "protection domain", "ibv_dealloc_pd", "ibv_alloc_pd", "ibv_alloc_parent_domain"),
    THREAD_DOMAIN("thread domain", "ibv_dealloc_td", "ibv_alloc_td");

    private final String noun;
    private final String freedBy;

    @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
    private final List<String> madeBy;

    Kind(String noun, String freedBy, String... madeBy) {
      this.noun = noun;
      this.freedBy = freedBy;
      this.madeBy = List.of(madeBy);
    }
  }

  private final Map<Kind, Long> counts = new EnumMap<>(Kind.class);
  private final Map<Kind, List<String>> names = new EnumMap<>(Kind.class);

  void onVerb(String verb) {
    for (Kind kind : Kind.values()) {
      if (kind.madeBy.contains(verb)) {
        count(kind, 1);
      } else if (kind.freedBy.equals(verb)) {
        count(kind, -1);
      }
    }
  }

  void count(Kind kind, long change) {
    counts.merge(kind, change, Long::sum);
  }

  /** Names an object that is known to have been left. */
  void name(Kind kind, Object object) {
    List<String> named = names.computeIfAbsent(kind, _ -> new ArrayList<>());
    if (named.size() < MOST_NAMED) {
      named.add(object.toString());
    }
  }

  /** Returns one sentence for each kind, and starts afresh. */
  List<String> take() {
    List<String> sentences =
        counts.entrySet().stream()
            .filter(left -> left.getValue() > 0)
            .map(left -> describe(left.getKey(), left.getValue()))
            .toList();
    counts.clear();
    names.clear();
    return sentences;
  }

  private String describe(Kind kind, long count) {
    List<String> named = names.getOrDefault(kind, List.of());
    String rest = count > named.size() ? ", and %d more".formatted(count - named.size()) : "";
    return "%s was never called for %d %s%s%s."
        .formatted(
            kind.freedBy,
            count,
            kind.noun,
            count == 1 ? "" : "s",
            named.isEmpty() ? "" : ": " + String.join(", ", named) + rest);
  }
}
