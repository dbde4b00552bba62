package io.verbena.interop.testbed;

import java.util.List;
import java.util.stream.Stream;

/** The network namespace of {@code rxe-vm}, which has no way out. */
record Namespace(String name) {
  /** Verbena's interface. */
  static final String BRIDGE = "br0";

  /** The guest's end of the bridge. It has no offloads, so it carries what a wire would. */
  static final String TAP = "tap2";

  /** A command that runs {@code command} inside. */
  List<String> inside(String... command) {
    return Stream.concat(Stream.of("ip", "netns", "exec", name), Stream.of(command)).toList();
  }

  String run(String... command) {
    return Child.run(inside(command));
  }
}
