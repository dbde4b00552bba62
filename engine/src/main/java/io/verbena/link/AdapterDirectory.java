package io.verbena.link;

import java.net.InetAddress;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** The names and IP addresses of a soft fabric's adapters. They stand in for IPoIB. */
public final class AdapterDirectory {
  /**
   * One adapter port.
   *
   * @param host the real address of the machine that runs it
   */
  public record Entry(String name, InetAddress address, long guid, InetAddress host) {}

  private final List<Entry> entries;
  private final Map<String, Entry> byName = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
  private final Map<InetAddress, Entry> byAddress = new HashMap<>();
  private final Map<Long, Entry> byGuid = new HashMap<>();

  public AdapterDirectory(List<Entry> entries) {
    this.entries = List.copyOf(entries);
    for (Entry entry : entries) {
      byName.put(entry.name, entry);
      byAddress.put(entry.address, entry);
      byGuid.put(entry.guid, entry);
    }
  }

  public List<Entry> entries() {
    return entries;
  }

  /** Case does not count, as in any host name. */
  public Optional<Entry> named(String name) {
    return Optional.ofNullable(byName.get(name));
  }

  public Optional<Entry> at(InetAddress address) {
    return Optional.ofNullable(byAddress.get(address));
  }

  public Optional<Entry> withGuid(long guid) {
    return Optional.ofNullable(byGuid.get(guid));
  }
}
