package io.verbena.sm.settings;

import io.verbena.sm.settings.Partition.Membership;
import io.verbena.sm.text.BadFileException;
import io.verbena.sm.text.NumberedLine;
import io.verbena.sm.text.TextFile;
import io.verbena.sm.topology.NodeType;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** The partitions of a subnet. The default one always exists, and comes first. */
public record Partitions(List<Partition> all) {
  /** What holds with no file: {@code Default=0x7fff,ipoib: ALL=full;}. */
  public static final Partitions DEFAULT = PartitionsParser.withoutFile();

  /** Reads a partitions.conf. */
  public static Partitions read(Path file, Consumer<String> warnings) throws BadFileException {
    List<NumberedLine> lines = TextFile.lines(file);
    if (lines.stream().allMatch(line -> line.uncommented().isEmpty())) {
      warnings.accept(
          file + ": it defines no partition, so hosts can reach only the subnet manager's port");
    }
    return PartitionsParser.parse(lines, warnings);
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
    int[] keys = new int[2 * all.size()];
    int count = 0;
    for (Partition partition : all) {
      Membership membership = partition.membership(portGuid, type, self);
      if (membership == Membership.NONE) {
        continue;
      }
      int at = partition.rule(portGuid, type, self).index0() ? 0 : count;
      System.arraycopy(keys, at, keys, at + 1, count++ - at);
      keys[at] = partition.pKey() | (membership.isFull() ? Partition.FULL_MEMBER_BIT : 0);
      if (membership == Membership.BOTH && allowBoth) {
        keys[count++] = partition.pKey();
      }
    }
    return Arrays.copyOf(keys, count);
  }
}
