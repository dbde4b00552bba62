package io.verbena.doctor;

import io.verbena.linux.Libc;
import io.verbena.linux.NativeMemory;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Compares the kernel, glibc and rdma-core with the least versions in docs/install.md. */
final class VersionChecks {
  static final String LEAST_KERNEL = "4.15";
  static final String LEAST_GLIBC = "2.28";
  static final String LEAST_RDMA_CORE = "39";

  private static final Pattern NUMBERS = Pattern.compile("\\d{1,9}(\\.\\d{1,9})*");

  /** The file's name ends with the library's own two numbers, and then rdma-core's. */
  private static final Pattern LIBIBVERBS = Pattern.compile("libibverbs\\.so\\.1\\.\\d+\\.(.+)");

  private VersionChecks() {}

  static CheckResult kernel(String release) {
    return judge(
        "Linux",
        release,
        LEAST_KERNEL,
        "devices may pick wrong routes, and fail to share UDP port 4791");
  }

  static CheckResult glibc() {
    String function = "gnu_get_libc_version";
    return glibc(
        Libc.has(function)
            ? Optional.of(NativeMemory.stringAt(Libc.callLong(function)))
            : Optional.empty());
  }

  static CheckResult glibc(Optional<String> version) {
    return version
        .map(found -> judge("glibc", found, LEAST_GLIBC, "`verbena run` does not work"))
        .orElseGet(
            () ->
                CheckResult.warning(
                    "glibc",
                    "The C library is not glibc, so `verbena run` does not work.",
                    "Use a system or a container with glibc " + LEAST_GLIBC + " or later."));
  }

  /** {@code library} is the link {@code libibverbs.so.1}. */
  static CheckResult rdmaCore(Path library) throws IOException {
    Matcher name = LIBIBVERBS.matcher(library.toRealPath().getFileName().toString());
    return judge(
        "rdma-core",
        name.matches() ? name.group(1) : "",
        LEAST_RDMA_CORE,
        "programs under `verbena run` cannot send on UD queue pairs, as UCX and MPI do");
  }

  private static CheckResult judge(String name, String version, String least, String harm) {
    int[] numbers = numbersOf(version);
    if (numbers.length == 0) {
      return CheckResult.warning(
          name, "Its version is unknown.", "Make sure that it is %s or later.".formatted(least));
    }
    return Arrays.compare(numbers, numbersOf(least)) >= 0
        ? CheckResult.ok(name, "It is %s, and the least is %s.".formatted(version, least))
        : CheckResult.warning(
            name,
            "It is %s, and before %s %s.".formatted(version, least, harm),
            "Use %s %s or later.".formatted(name, least));
  }

  /** What follows the numbers, as in 4.18.0-553.el8, is a distribution's own. */
  private static int[] numbersOf(String version) {
    Matcher numbers = NUMBERS.matcher(version);
    return numbers.lookingAt()
        ? Arrays.stream(numbers.group().split("\\.", -1)).mapToInt(Integer::parseInt).toArray()
        : new int[0];
  }
}
