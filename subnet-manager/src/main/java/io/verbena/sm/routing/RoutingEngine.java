package io.verbena.sm.routing;

import io.verbena.sm.text.PrintableText;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** The ways to route. All but {@link #MINHOP} are free of credit loops by construction. */
public enum RoutingEngine {
  /** Shortest paths between hosts, whatever turns they take. */
  MINHOP,
  /** Up towards the roots, then down. */
  UPDN,
  /** Up and down a fat tree, with a path down of its own for each host. */
  FTREE,
  /** Turn prohibition, for any topology. */
  TURNS;

  /** OpenSM's other engines, which an operator's files may name. */
  private static final Set<String> FOREIGN =
      Set.of("dnup", "file", "lash", "dor", "torus-2qos", "nue", "dfsssp", "sssp", "no_fallback");

  /** The name that {@code -R} takes. */
  public String label() {
    return name().toLowerCase(Locale.ROOT);
  }

  static Optional<RoutingEngine> named(String label) {
    return Stream.of(values()).filter(engine -> engine.label().equals(label)).findFirst();
  }

  /**
   * Splits the value of {@code -R}, in which {@code auto} stands for no name.
   *
   * @throws IllegalArgumentException if a name is neither ours nor OpenSM's
   */
  public static List<String> names(String list) {
    List<String> names =
        Stream.of(list.toLowerCase(Locale.ROOT).split("[,\\s]+"))
            .filter(name -> !name.isEmpty() && !name.equals("auto"))
            .toList();
    for (String name : names) {
      if (named(name).isEmpty() && !FOREIGN.contains(name) && !name.startsWith("ar_")) {
        throw new IllegalArgumentException(
            PrintableText.quoted(name)
                + " is no routing engine: use auto, ftree, updn, minhop or turns");
      }
    }
    return names;
  }
}
