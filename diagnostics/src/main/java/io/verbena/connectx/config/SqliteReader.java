package io.verbena.connectx.config;

import static java.lang.foreign.ValueLayout.ADDRESS;

import io.verbena.linux.NativeLibrary;
import io.verbena.linux.NativeMemory;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Reads whole tables with the system's SQLite, which mstflint itself needs. */
final class SqliteReader {
  private static final int READ_ONLY = 1;
  private static final int ROW = 100;
  private static final int DONE = 101;

  private SqliteReader() {}

  /** The rows of a table, each by column name. A NULL is left out. */
  static List<Map<String, String>> table(Path file, String table) throws IOException {
    NativeLibrary sqlite = NativeLibrary.load("libsqlite3.so.0").orElse(null);
    if (sqlite == null) {
      throw new IOException(
          "The library libsqlite3.so.0 is missing, and mstflint's database needs it. Install libsqlite3-0.");
    }
    long database = 0;
    long statement = 0;
    try (Arena arena = Arena.ofConfined()) {
      long out = arena.allocate(ADDRESS).address();
      long path = arena.allocateFrom(file.toAbsolutePath().toString()).address();
      long query = arena.allocateFrom("SELECT * FROM " + table).address();
      int status = sqlite.call("sqlite3_open_v2", path, out, READ_ONLY, 0);
      database = NativeMemory.pointerAt(out);
      List<Map<String, String>> rows = new ArrayList<>();
      if (status == 0 && sqlite.call("sqlite3_prepare_v2", database, query, -1, out, 0) == 0) {
        statement = NativeMemory.pointerAt(out);
        while ((status = sqlite.call("sqlite3_step", statement)) == ROW) {
          rows.add(row(sqlite, statement));
        }
      }
      if (status != DONE) {
        String why = NativeMemory.stringAt(sqlite.callLong("sqlite3_errmsg", database));
        throw new IOException("Cannot read mstflint's database %s: %s.".formatted(file, why));
      }
      return rows;
    } finally {
      sqlite.call("sqlite3_finalize", statement);
      sqlite.call("sqlite3_close", database);
    }
  }

  private static Map<String, String> row(NativeLibrary sqlite, long statement) {
    Map<String, String> row = new HashMap<>();
    for (int column = sqlite.call("sqlite3_column_count", statement) - 1; column >= 0; column--) {
      long name = sqlite.callLong("sqlite3_column_name", statement, column);
      long text = sqlite.callLong("sqlite3_column_text", statement, column);
      if (name != 0 && text != 0) {
        row.put(NativeMemory.stringAt(name), NativeMemory.stringAt(text));
      }
    }
    return row;
  }
}
