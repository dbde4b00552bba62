package io.verbena.connectx.config;

/**
 * A kind of NVConfig item.
 *
 * @param scope the vendor's class: whether there is one for the card, each port, each function, ...
 * @param capability whether it says what the card can do, and so cannot be set
 */
record NvTlv(String name, int scope, int id, int bytes, boolean capability) {
  private static final int PORT = 1;
  private static final int FUNCTION = 3;
  private static final int HOST = 7;
  private static final int MODULE = 9;

  /** Whether the type word of an item's header names this kind. */
  boolean isNamedBy(int type) {
    return type >>> 24 == scope && (type & (1 << idBits()) - 1) == id;
  }

  /** What mstconfig adds to a setting's name for the port or module that the type word names. */
  String suffix(int type) {
    int instance = (type & 0xffffff) >>> idBits();
    return switch (scope) {
      case PORT, MODULE -> prefix() + instance;
      default -> instance == 0 ? "" : "@" + instance;
    };
  }

  /** How a suffix starts, if settings of this kind need one. */
  String prefix() {
    return switch (scope) {
      case PORT -> "_P";
      case MODULE -> "_M";
      default -> "";
    };
  }

  private int idBits() {
    return switch (scope) {
      case PORT, MODULE -> 16;
      case FUNCTION -> 10;
      case HOST -> 18;
      default -> 24;
    };
  }
}
