package io.verbena.nic.abi;

import io.verbena.linux.NativeLibrary;
import io.verbena.spi.VerbsErrors;
import java.util.Set;

/** The libraries of rdma-core, each loaded when it is first needed and then kept. */
public enum RdmaLibrary {
  VERBS("libibverbs.so.1", "libibverbs1 and ibverbs-providers"),
  RDMACM("librdmacm.so.1", "librdmacm1"),
  MLX5("libmlx5.so.1", "ibverbs-providers");

  private static final boolean KNOWN_LAYOUTS =
      Set.of("amd64", "aarch64").contains(System.getProperty("os.arch"));

  private final String file;
  private final String packages;

  RdmaLibrary(String file, String packages) {
    this.file = file;
    this.packages = packages;
  }

  /** Calls a function. It is refused as unsupported if the library is missing or too old. */
  public CallResult call(String function, long... arguments) {
    NativeLibrary library = KNOWN_LAYOUTS ? NativeLibrary.load(file).orElse(null) : null;
    if (library == null) {
      throw VerbsErrors.unsupported(
          "%s cannot be loaded. It needs Linux on x86-64 or AArch64, and rdma-core (on Debian, %s)."
              .formatted(file, packages));
    }
    if (!library.has(function)) {
      throw VerbsErrors.unsupported(file + " has no " + function + ": update rdma-core.");
    }
    return CallResult.of(library.function(function), arguments);
  }
}
