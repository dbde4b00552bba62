package io.verbena.sm.settings;

import io.verbena.sm.settings.Partition.Membership;
import io.verbena.sm.text.BadFileException;
import io.verbena.sm.text.NumberedLine;
import io.verbena.sm.text.TextFile;
import io.verbena.sm.topology.NodeType;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * The partitions of a subnet. The default one always exists, and comes first; the others are in
 * {@link Partition#ORDER}.
 */
public record Partitions(List<Partition> all) {
  /** What holds with no file: {@code Default=0x7fff,ipoib: ALL=full;}. */
  public static final Partitions DEFAULT = PartitionsParser.withoutFile();

  /** Reads a partitions.conf. As in OpenSM, one that is absent or defines nothing is no file. */
  public static Partitions read(Path file, Consumer<String> warnings) throws BadFileException {
    List<NumberedLine> lines = TextFile.statementsIfAny(file);
    if (Files.notExists(file) && !InstalledFiles.isUsual(file)) {
      warnings.accept(file + ": no such file, so all ports are full members of one partition");
    }
    return lines.isEmpty() ? DEFAULT : PartitionsParser.parse(lines, warnings);
  }

  /** The partition of a P_Key, whatever its membership bit. */
  public Optional<Partition> find(int pKey) {
    int base = pKey & ~Partition.FULL_MEMBER_BIT;
    return all.stream().filter(partition -> partition.pKey() == base).findFirst();
  }

  /**
   * The P_Keys of an end port with their membership bits. First comes that of its {@code indx0}
   * partition, or else the default one.
   *
   * @param self whether it is this subnet manager's own port
   * @param allowBoth the value of {@link SmSetting#ALLOW_BOTH_PKEYS}
   */
  public int[] pKeys(long portGuid, NodeType type, boolean self, boolean allowBoth) {
    List<Integer> keys = new ArrayList<>();
    Integer first = null;
    int latest = -1;
    for (int i = 1; i <= all.size(); i++) {
      Partition partition = all.get(i % all.size());
      Membership membership = partition.membership(portGuid, type, self);
      if (membership == Membership.NONE) {
        continue;
      }
      boolean both = membership == Membership.BOTH && allowBoth;
      if (both) {
        keys.add(partition.pKey());
      }
      keys.add(partition.pKey() | (membership.isFull() ? Partition.FULL_MEMBER_BIT : 0));
      Partition.Rule rule = partition.rule(portGuid, type, self);
      if ((rule.index0() && rule.sequence() > latest)
          || (first == null && partition.pKey() == Partition.DEFAULT_P_KEY)) {
        // Of both keys, indx0 takes the limited one, as in OpenSM.
        first = rule.index0() && both ? partition.pKey() : keys.getLast();
        latest = rule.sequence();
      }
    }
    if (first != null && keys.remove(/* element */ first)) {
      keys.addFirst(first);
    }
    return keys.stream().mapToInt(Integer::intValue).toArray();
  }
}
