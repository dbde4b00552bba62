package io.verbena.sm.settings;

import static java.util.Objects.requireNonNull;

import io.verbena.sm.text.BadFileException;
import io.verbena.sm.text.CStyleNumbers;
import io.verbena.sm.text.NumberedLine;
import io.verbena.sm.text.TextFile;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The shell variables from which RHEL's opensm.service makes OpenSM's flags. */
record Sysconfig(Path file, Map<String, NumberedLine> assignments) {
  private static final Pattern ASSIGNMENT =
      Pattern.compile("(?:export\\s+)?(PRIORITY|GUIDS|OPTIONS)\\s*=\\s*[\"']?(.*?)[\"']?");

  /** A value goes on in the next line while its quotation is open. */
  private static final Pattern UNFINISHED = Pattern.compile("[^=]*=\\s*(\"[^\"]*|'[^']*)");

  static Sysconfig read(Path file) throws BadFileException {
    Map<String, NumberedLine> assignments = new HashMap<>();
    Iterator<NumberedLine> lines = TextFile.statementsIfAny(file).iterator();
    while (lines.hasNext()) {
      NumberedLine line = lines.next();
      String statement = line.uncommented();
      while (UNFINISHED.matcher(statement).matches() && lines.hasNext()) {
        statement = statement.replaceFirst("\\\\$", "") + " " + lines.next().uncommented();
      }
      Matcher parts = ASSIGNMENT.matcher(statement);
      if (parts.matches() && parts.group(2).isBlank()) {
        assignments.remove(parts.group(1));
      } else if (parts.matches()) {
        assignments.put(
            parts.group(1), new NumberedLine(file, line.number(), parts.group(2).strip()));
      }
    }
    return new Sysconfig(file, assignments);
  }

  boolean isEmpty() {
    return assignments.isEmpty();
  }

  boolean namesPorts() {
    return assignments.containsKey("GUIDS");
  }

  /** Adds the flags for the port with this GUID, or for the only port if it is 0. */
  SmSettings applyTo(SmSettings settings, long guid) throws BadFileException {
    NumberedLine options = assignments.get("OPTIONS");
    if (options != null) {
      throw options.bad("OPTIONS is not read. Give its flags to `verbena sm`, along with -F.");
    }
    NumberedLine priority = assignments.get("PRIORITY");
    NumberedLine ports = assignments.get("GUIDS");
    SmSettings result = ports == null ? settings : onPort(settings, ports, guid);
    try {
      return priority == null ? result : result.with(SmSetting.SM_PRIORITY, priority.text());
    } catch (IllegalArgumentException e) {
      throw requireNonNull(priority).bad("PRIORITY: " + e.getMessage());
    }
  }

  /** The service ends each port's subnet prefix in its place in the list, in decimal digits. */
  private static SmSettings onPort(SmSettings settings, NumberedLine ports, long guid)
      throws BadFileException {
    List<String> guids = ports.words();
    for (int i = 0; i < guids.size(); i++) {
      try {
        SmSettings onPort = settings.with(SmSetting.GUID, CStyleNumbers.asHex(guids.get(i)));
        if (guid == 0 ? guids.size() == 1 : onPort.get(SmSetting.GUID) == guid) {
          return onPort.with(
              SmSetting.SUBNET_PREFIX, String.format(Locale.ROOT, "0xfe800000000000%02d", i));
        }
      } catch (IllegalArgumentException e) {
        throw ports.bad("GUIDS: " + e.getMessage());
      }
    }
    throw ports.bad("GUIDS lists the ports to manage. Run one `verbena sm -g GUID` for each.");
  }
}
