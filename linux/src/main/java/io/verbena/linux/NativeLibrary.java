package io.verbena.linux;

import java.io.IOException;
import java.io.InputStream;
import java.lang.foreign.Arena;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** A shared library, whose functions are found by name. It stays loaded until the JVM ends. */
public final class NativeLibrary {
  static final NativeLibrary C = new NativeLibrary(Linker.nativeLinker().defaultLookup());

  private static final Map<String, NativeLibrary> LOADED = new ConcurrentHashMap<>();

  private final SymbolLookup symbols;
  private final Map<String, MemorySegment> functions = new ConcurrentHashMap<>();

  private NativeLibrary(SymbolLookup symbols) {
    this.symbols = symbols;
  }

  /** Returns the library with a file name such as {@code libibumad.so.3}, if the host has it. */
  public static Optional<NativeLibrary> load(String file) {
    try {
      return Optional.of(
          LOADED.computeIfAbsent(
              file, _ -> new NativeLibrary(SymbolLookup.libraryLookup(file, Arena.global()))));
    } catch (IllegalArgumentException _) {
      return Optional.empty();
    }
  }

  /**
   * Loads a library from this module's jar. It goes through a file in memory, so that no directory
   * has to be writable and executable. The exception's message is a clause.
   */
  public static NativeLibrary bundled(String name) throws IOException {
    String architecture = Libc.AMD64 ? "x86_64" : "aarch64";
    try (InputStream bytes =
        NativeLibrary.class.getResourceAsStream("lib" + name + "-" + architecture + ".so")) {
      if (bytes == null) {
        throw new IOException("Verbena was built without a C compiler for " + architecture);
      }
      // The file stays open, since the loader would take a later library of its name for this one.
      Path file = Path.of("/proc/self/fd/" + Libc.memoryFile(name));
      Files.write(file, bytes.readAllBytes());
      return new NativeLibrary(SymbolLookup.libraryLookup(file.toString(), Arena.global()));
    } catch (ErrnoException | IllegalArgumentException | FileSystemException e) {
      throw new IOException(
          "this host does not let it be loaded from memory (" + e.getMessage() + ")", e);
    }
  }

  public boolean has(String function) {
    return functions.containsKey(function) || symbols.find(function).isPresent();
  }

  public MemorySegment function(String name) {
    return functions.computeIfAbsent(name, symbols::findOrThrow);
  }

  /** Calls a function that returns an {@code int}. */
  public int call(String function, long... arguments) {
    return (int) callLong(function, arguments);
  }

  /** Calls a function that returns an address or a {@code long}. */
  public long callLong(String function, long... arguments) {
    return NativeCalls.call(function(function), arguments);
  }
}
