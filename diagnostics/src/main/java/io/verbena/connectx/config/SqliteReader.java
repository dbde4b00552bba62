package io.verbena.connectx.config;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Reads whole tables with the system's SQLite, which mstflint itself needs. */
final class SqliteReader {
  private static final int READ_ONLY = 1;
  private static final int ROW = 100;
  private static final int DONE = 101;

  private final Arena arena;
  private final SymbolLookup library;
  private final Map<String, MethodHandle> functions = new HashMap<>();

  private SqliteReader(Arena arena) throws IOException {
    this.arena = arena;
    try {
      library = SymbolLookup.libraryLookup("libsqlite3.so.0", arena);
    } catch (IllegalArgumentException e) {
      throw new IOException(
          "The library libsqlite3.so.0 is missing, and mstflint's database needs it. Install libsqlite3-0.",
          e);
    }
  }

  /** The rows of a table, each by column name. A NULL is left out. */
  static List<Map<String, String>> table(Path file, String table) throws IOException {
    try (Arena arena = Arena.ofConfined()) {
      return new SqliteReader(arena).select(file, table);
    }
  }

  private List<Map<String, String>> select(Path file, String table) throws IOException {
    MemorySegment out = arena.allocate(ADDRESS);
    int status =
        integer(
            "open_v2",
            arena.allocateFrom(file.toAbsolutePath().toString()),
            out,
            READ_ONLY,
            MemorySegment.NULL);
    MemorySegment database = out.get(ADDRESS, 0);
    MemorySegment statement = MemorySegment.NULL;
    try {
      List<Map<String, String>> rows = new ArrayList<>();
      if (status == 0
          && integer(
                  "prepare_v2",
                  database,
                  arena.allocateFrom("SELECT * FROM " + table),
                  -1,
                  out,
                  MemorySegment.NULL)
              == 0) {
        statement = out.get(ADDRESS, 0);
        while ((status = integer("step", statement)) == ROW) {
          rows.add(row(statement));
        }
      }
      if (status != DONE) {
        throw new IOException(
            "Cannot read mstflint's database %s: %s."
                .formatted(file, text("errmsg", database).orElse("")));
      }
      return rows;
    } finally {
      integer("finalize", statement);
      integer("close", database);
    }
  }

  private Map<String, String> row(MemorySegment statement) {
    Map<String, String> row = new HashMap<>();
    for (int column = integer("column_count", statement) - 1; column >= 0; column--) {
      String name = text("column_name", statement, column).orElse("");
      text("column_text", statement, column).ifPresent(value -> row.put(name, value));
    }
    return row;
  }

  private int integer(String function, Object... arguments) {
    return (Integer) call(function, JAVA_INT, arguments);
  }

  private Optional<String> text(String function, Object... arguments) {
    return Optional.of((MemorySegment) call(function, ADDRESS, arguments))
        .filter(pointer -> pointer.address() != 0)
        .map(pointer -> pointer.reinterpret(Long.MAX_VALUE).getString(0));
  }

  private Object call(String function, MemoryLayout result, Object... arguments) {
    MethodHandle handle =
        functions.computeIfAbsent(
            function,
            _ ->
                Linker.nativeLinker()
                    .downcallHandle(
                        library.findOrThrow("sqlite3_" + function),
                        FunctionDescriptor.of(
                            result,
                            Stream.of(arguments)
                                .map(argument -> argument instanceof Integer ? JAVA_INT : ADDRESS)
                                .toArray(MemoryLayout[]::new))));
    try {
      return handle.invokeWithArguments(arguments);
    } catch (Throwable e) {
      throw new IllegalStateException("sqlite3_" + function, e);
    }
  }
}
