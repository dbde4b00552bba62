package io.verbena.interop.run;

import static io.verbena.interop.run.ProgramPair.THROUGH_CM;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Command lines that pass on Linux's rxe. */
public final class StockProgramPairs {
  /** Where the pingpongs and perftest exchange their addresses. */
  public static final int EXCHANGE_PORT = 18515;

  /** What perftest prints after 20 iterations. */
  public static final String RESULT_ROW = "(?m)^ *\\d+ +20 +\\d+\\.\\d+ ";

  private static final int QPERF_PORT = 19765;

  private StockProgramPairs() {}

  /** The client's line is the server's, and then the server's address. */
  public static ProgramPair symmetric(String line, int tcpPort, String success) {
    return new ProgramPair(line, line + " SERVER", tcpPort, success);
  }

  static List<ProgramPair> pingpongs() {
    return Stream.of(
            "ibv_rc_pingpong",
            "ibv_rc_pingpong -e",
            "ibv_rc_pingpong -N",
            "ibv_uc_pingpong",
            "ibv_ud_pingpong",
            "ibv_srq_pingpong")
        .map(program -> symmetric(program + " -g 1 -n 50 -c", EXCHANGE_PORT, "\n50 iters in"))
        .toList();
  }

  /**
   * Those that need verbs which rxe lacks, or an ACK to complete ahead of the reply to its message.
   */
  static List<ProgramPair> beyondRxe() {
    Stream<ProgramPair> pingpongs =
        Stream.of(
                "xsrq_pingpong",
                "xsrq_pingpong -o -e",
                "rc_pingpong -c -o -P",
                "rc_pingpong -c -o -O",
                "rc_pingpong -t")
            .map(
                program ->
                    symmetric(
                        "ibv_" + program + " -g 1 -n 50",
                        EXCHANGE_PORT,
                        "\n50 iters in|\nsuccess"));
    Stream<ProgramPair> perftest =
        Stream.of(
                "write_bw --odp",
                "read_bw --odp",
                "send_lat --odp",
                "write_bw -c XRC",
                "read_lat -c XRC",
                "send_bw -c XRC",
                "atomic_bw -c XRC")
            .map(
                program ->
                    symmetric("ib_" + program + " -F -n 20 -x 1", EXCHANGE_PORT, RESULT_ROW));
    ProgramPair throughCm =
        new ProgramPair("rdma_xserver -c x", "rdma_xclient -c x -s SERVER", THROUGH_CM, "end 0");
    ProgramPair onEvents =
        symmetric("ib_send_lat -e -F -n 1000 -x 1", EXCHANGE_PORT, "\n 2 +1000 +\\d");
    return Stream.concat(Stream.concat(pingpongs, perftest), Stream.of(throughCm, onEvents))
        .toList();
  }

  static List<ProgramPair> perftest() {
    List<ProgramPair> all = new ArrayList<>();
    for (String operation : List.of("write", "read", "send", "atomic")) {
      for (String measure : List.of("bw", "lat")) {
        String line = "ib_%s_%s -F -n 20".formatted(operation, measure);
        all.add(symmetric(line + " -x 1", EXCHANGE_PORT, RESULT_ROW));
        all.add(symmetric(line + " -R", THROUGH_CM, RESULT_ROW));
      }
    }
    return all;
  }

  public static ProgramPair rping() {
    String line = "rping -a SERVER -C 10 -V -v";
    return new ProgramPair(line + " -s", line + " -c", THROUGH_CM, "ping data: rdma-ping-9:");
  }

  public static ProgramPair udaddy() {
    return example("udaddy", "data transfers complete");
  }

  /** The examples of librdmacm, but for mckey, which has no server. */
  public static List<ProgramPair> rdmacm() {
    return List.of(
        rping(),
        example("ucmatose", "data transfers complete"),
        udaddy(),
        example("rstream -S 4096 -C 10 -I 2 -T v", "custom +4k +10 +2 "));
  }

  private static ProgramPair example(String line, String success) {
    return new ProgramPair(line + " -b SERVER", line + " -s SERVER", THROUGH_CM, success);
  }

  static ProgramPair qperf() {
    return new ProgramPair(
        "qperf",
        "qperf SERVER -cm1 -t 1 -to 60 rc_bw quit",
        QPERF_PORT,
        "bw += +[1-9][\\d.]* .B/sec");
  }

  /** fio never retries a SEND that finds no receive, so the server posts all that it will need. */
  static List<ProgramPair> fio() {
    String line = "fio --ioengine=rdma --port=8998 --bs=4k --size=1m";
    return Stream.of("write", "read", "send")
        .map(
            verb ->
                new ProgramPair(
                    line + " --name=s --rw=read --iodepth=256",
                    line + " --name=c --rw=write --iodepth=1 --hostname=SERVER --verb=" + verb,
                    THROUGH_CM,
                    "io=1024KiB"))
        .toList();
  }
}
