package io.verbena.link;

/**
 * A device's part in a UDP port that other processes use too. Each has a slot, which is the top six
 * bits of its queue pair numbers and of the IDs that its MADs are answered by.
 */
public interface PortShare {
  int SLOT_BITS = 6;

  /** For a device that has its port to itself. */
  PortShare NONE = () -> 0;

  /** From 1 to 62, or 0 if the port is not shared. */
  int slot();

  /** Asks for the requests of a service ID. False if another process has them. */
  default boolean claim(int serviceId) {
    return true;
  }

  default void release(int serviceId) {}

  /** Puts the slot into a random ID. */
  default int mark(int id) {
    return (int) (mark((long) id << Integer.SIZE) >>> Integer.SIZE);
  }

  default long mark(long id) {
    return slot() == 0 ? id : (id & (-1L >>> SLOT_BITS)) | (long) slot() << (Long.SIZE - SLOT_BITS);
  }
}
