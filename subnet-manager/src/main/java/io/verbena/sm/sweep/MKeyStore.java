package io.verbena.sm.sweep;

import io.verbena.sm.settings.SmSetting;
import io.verbena.sm.text.BadFileException;
import io.verbena.sm.text.CStyleNumbers;
import io.verbena.sm.text.NumberedLine;
import io.verbena.sm.text.OperatorLog;
import io.verbena.sm.text.TextFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The M_Key that each port was last given, in OpenSM's guid2mkey. Without it, a change of m_key
 * would lock us out of every protected port.
 */
final class MKeyStore {
  private static final int MAX_CANDIDATES = 4;

  private final Path file;
  private final OperatorLog log;
  private final Map<Long, Long> byGuid = new HashMap<>();
  private boolean unsaved;

  MKeyStore(Path file, OperatorLog log) throws BadFileException {
    this.file = file;
    this.log = log;
    for (NumberedLine line : Files.exists(file) ? TextFile.lines(file) : List.<NumberedLine>of()) {
      List<String> words = line.words();
      try {
        if (words.size() == 2) {
          note(CStyleNumbers.guid(words.get(0)), CStyleNumbers.unsigned(words.get(1)));
        } else if (!words.isEmpty()) {
          log.warn(line.remark("expected a port GUID and its M_Key; the line is ignored"));
        }
      } catch (IllegalArgumentException _) {
        log.warn(line.remark("the GUID or the M_Key is not a number; the line is ignored"));
      }
    }
    unsaved = false;
  }

  /** The keys to try on a port. One that has no key takes any. */
  List<Long> candidates(SmConfiguration configuration) {
    Set<Long> keys = new LinkedHashSet<>(List.of(configuration.get(SmSetting.M_KEY)));
    if (configuration.get(SmSetting.M_KEY_LOOKUP)) {
      keys.addAll(byGuid.values());
    }
    return keys.stream().limit(MAX_CANDIDATES).toList();
  }

  private void note(long guid, long key) {
    Long old = key == 0 ? byGuid.remove(guid) : byGuid.put(guid, key);
    unsaved |= key != (old == null ? 0 : old);
  }

  /**
   * Records a key before any port gets it, so that no crash can lose it. It goes under our own
   * port; the entries of the others keep the old key.
   */
  void announce(KnownPort local, long key) {
    if (key != 0 && !byGuid.containsValue(key)) {
      note(local.guid, key);
      write();
    }
  }

  /** Records that the configured ones among these ports have this key. */
  void save(Collection<KnownPort> ends, long key) {
    ends.stream().filter(port -> port.configured).forEach(port -> note(port.guid, key));
    if (unsaved) {
      write();
    }
  }

  private void write() {
    StringBuilder text = new StringBuilder();
    byGuid.forEach((guid, key) -> text.append("0x%016x 0x%016x\n\n".formatted(guid, key)));
    Set<PosixFilePermission> ownerOnly = PosixFilePermissions.fromString("rw-------");
    try {
      TextFile.replace(file, text.toString(), PosixFilePermissions.asFileAttribute(ownerOnly));
      unsaved = false;
    } catch (BadFileException e) {
      log.warn(e.getMessage() + ".");
    }
  }
}
