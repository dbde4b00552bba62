package io.verbena.nic.abi;

import io.verbena.spi.VerbsErrors;
import java.lang.foreign.Arena;
import java.lang.foreign.SymbolLookup;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** The system's libraries, each loaded when it is first needed and then kept. */
public enum RdmaLibrary {
  C("libc.so.6", "libc6"),
  VERBS("libibverbs.so.1", "libibverbs1 and ibverbs-providers"),
  RDMACM("librdmacm.so.1", "librdmacm1"),
  MLX5("libmlx5.so.1", "ibverbs-providers");

  private static final Map<RdmaLibrary, Optional<SymbolLookup>> LOADED = new ConcurrentHashMap<>();

  private final String file;
  private final String packages;

  RdmaLibrary(String file, String packages) {
    this.file = file;
    this.packages = packages;
  }

  private Optional<SymbolLookup> load() {
    try {
      return Set.of("amd64", "aarch64").contains(System.getProperty("os.arch"))
          ? Optional.of(SymbolLookup.libraryLookup(file, Arena.global()))
          : Optional.empty();
    } catch (IllegalArgumentException _) {
      return Optional.empty();
    }
  }

  /**
   * Calls a function.
   *
   * @throws VerbsException if the library is missing, or too old to have it
   */
  public NativeCalls.Result call(String function, long... arguments) {
    SymbolLookup library =
        LOADED
            .computeIfAbsent(this, RdmaLibrary::load)
            .orElseThrow(
                () ->
                    VerbsErrors.unsupported(
                        "%s cannot be loaded. It needs Linux on x86-64 or AArch64, and rdma-core (on Debian, %s)."
                            .formatted(file, packages)));
    return NativeCalls.call(
        library
            .find(function)
            .orElseThrow(
                () ->
                    VerbsErrors.unsupported(file + " has no " + function + ": update rdma-core.")),
        arguments);
  }
}
