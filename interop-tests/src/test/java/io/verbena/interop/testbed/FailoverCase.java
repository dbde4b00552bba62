package io.verbena.interop.testbed;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * A master that fails, a standby of the other make, and a client, on a subnet of their own. Cases
 * go through each step together, so that they wait for their timers at once.
 */
public abstract class FailoverCase {
  /** Both makes poll four times a second, and so take over in about three. */
  public static final String SETTINGS =
      "sminfo_polling_timeout 250\npolling_retry_number 11\ntransaction_timeout 500\n";

  private static final String UP = "SUBNET UP";

  /** What happens to the master: a signal of that name, or its cable is pulled. */
  public enum Failure {
    KILL,
    STOP,
    UNPLUG
  }

  /** The hosts of a case. */
  public enum Role {
    MASTER,
    STANDBY,
    CLIENT
  }

  protected final Failure failure;
  protected final boolean masterIsOurs;

  private final Map<Role, Supplier<String>> logs = new EnumMap<>(Role.class);
  private String clientLid = "";

  protected FailoverCase(Failure failure, boolean masterIsOurs) {
    this.failure = failure;
    this.masterIsOurs = masterIsOurs;
  }

  /** Starts a subnet manager with {@link #SETTINGS}, and returns its log so far. */
  protected abstract Supplier<String> start(Role host, boolean ours, int priority);

  /** Runs a program, and returns what it printed, whether or not it succeeded. */
  protected abstract String run(Role host, String... command);

  /** Does {@link #failure} to the master. */
  protected abstract void failMaster();

  /** The net file of two switches with two cables between them. Its names end in {@code suffix}. */
  public static String net(String suffix) {
    return """
        Hca 1 "CLIENT#"
        [1] "A#"[1]

        Hca 1 "MASTER#"
        [1] "A#"[2]

        Hca 1 "STANDBY#"
        [1] "B#"[1]

        Switch 4 "A#"
        [1] "CLIENT#"[1]
        [2] "MASTER#"[1]
        [3] "B#"[3]
        [4] "B#"[4]

        Switch 4 "B#"
        [1] "STANDBY#"[1]
        [3] "A#"[3]
        [4] "A#"[4]

        """
        .replace("#", suffix);
  }

  /** Makes a case for each failure in each direction. */
  public static <T> List<T> all(BiFunction<Failure, Boolean, T> make) {
    return Stream.of(Failure.values())
        .flatMap(failure -> Stream.of(true, false).map(ours -> make.apply(failure, ours)))
        .toList();
  }

  /** Brings each subnet up, and waits until its standby stands by. */
  public static void startAll(List<? extends FailoverCase> cases) {
    for (FailoverCase each : cases) {
      each.logs.put(Role.MASTER, each.start(Role.MASTER, each.masterIsOurs, 9));
    }
    for (FailoverCase each : cases) {
      each.awaitLog(Role.MASTER, UP);
      each.logs.put(Role.STANDBY, each.start(Role.STANDBY, !each.masterIsOurs, 1));
    }
    for (FailoverCase each : cases) {
      each.awaitLog(Role.STANDBY, "Entering STANDBY");
      each.clientLid = each.lid(Role.CLIENT);
    }
  }

  /** Fails each master, and demands that the client finds the standby's SA, and keeps its LID. */
  public static void failAll(List<? extends FailoverCase> cases) {
    for (FailoverCase each : cases) {
      assertThat(each.log(Role.STANDBY)).as("%s", each).doesNotContain("Entering MASTER");
      each.failMaster();
    }
    for (FailoverCase each : cases) {
      each.awaitLog(Role.STANDBY, UP);
      assertThat(each.run(Role.CLIENT, "/usr/sbin/sminfo"))
          .as("%s", each)
          .contains("sm lid " + each.lid(Role.STANDBY) + " ", "priority 1 ", "SMINFO_MASTER");
      RunningProgram.patiently()
          .untilAsserted(
              () ->
                  assertThat(each.run(Role.CLIENT, "/usr/sbin/saquery", "NR", each.clientLid))
                      .as("%s", each)
                      .contains("CLIENT"));
    }
  }

  public String log(Role host) {
    return logs.get(host).get();
  }

  private void awaitLog(Role host, String text) {
    RunningProgram.patiently()
        .untilAsserted(() -> assertThat(log(host)).as("%s", this).contains(text));
  }

  private String lid(Role host) {
    return run(host, "/usr/sbin/smpquery", "-D", "portinfo", "0")
        .replaceAll("(?s).*\nLid:\\.+(\\d+).*", "$1");
  }

  @Override
  public String toString() {
    return failure + (masterIsOurs ? " of Verbena" : " of OpenSM");
  }
}
