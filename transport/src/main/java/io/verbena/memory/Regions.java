package io.verbena.memory;

import io.verbena.engine.NumberTable;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** A device's regions by key. A key is a random 24-bit index and a random 8-bit tag. */
public final class Regions {
  private final RandomGenerator random;
  private final NumberTable<Region> table;

  public Regions(RandomGenerator random) {
    this.random = random;
    this.table = new NumberTable<>(random);
  }

  public Region add(Object domain, long address, long length, int rights, Memory memory) {
    return table.add(
        index ->
            new Region(index << 8 | random.nextInt(256), domain, address, length, rights, memory));
  }

  public void remove(Region region) {
    table.remove(region.key() >>> 8);
  }

  /** The region, if the key, domain, rights and bounds all hold. */
  @SuppressWarnings("ReferenceEquality")
  @Nullable Region find(Object domain, int key, long address, long length, int rights) {
    Region region = table.get(key >>> 8);
    return region != null
            && region.key() == key
            && region.domain() == domain
            && (region.rights() & rights) == rights
            && region.contains(address, length)
        ? region
        : null;
  }

  /** Why {@link #find} finds nothing. */
  String explain(Object domain, int key, long address, long length, int rights) {
    Region region = table.get(key >>> 8);
    String name = "key 0x%08x".formatted(key);
    if (region == null || region.key() != key) {
      return name + " names no region: it is wrong, or its region was closed";
    }
    if (!region.domain().equals(domain)) {
      return name + " names a region of another protection domain than the queue pair's";
    }
    if ((region.rights() & rights) != rights) {
      return "the region of %s was registered without %s"
          .formatted(name, Rights.names(rights & ~region.rights()));
    }
    return "%d bytes at 0x%x are outside the region of %s, which has %d bytes at 0x%x"
        .formatted(length, address, name, region.length(), region.address());
  }
}
