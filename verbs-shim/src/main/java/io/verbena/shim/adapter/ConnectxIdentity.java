package io.verbena.shim.adapter;

/**
 * A ConnectX-6 Dx's numbers, by which programs choose their code, and words that say what it is.
 */
public final class ConnectxIdentity {
  public static final int PCI_VENDOR = 0x15b3;
  public static final int PCI_DEVICE = 0x101d;
  public static final int OUI = 0x0002c9;
  public static final int FIRMWARE_MAJOR = 22;
  public static final String BOARD_ID = "VERBENA";
  public static final String DESCRIPTION = "Verbena software ConnectX";

  private ConnectxIdentity() {}

  /** Lists what Linux's driver adds to a device's directory. */
  static void describeCard(String device, SysfsContents.Listing files) {
    files.add(device, "board_id", BOARD_ID, "node_desc", DESCRIPTION);
    files.add(device, "hca_type", "MT" + PCI_DEVICE, "hw_rev", "0x0");
  }

  /**
   * Lists a PCI function's files, and makes the device's directory a link into them, which UCX
   * follows back. The function has no PCI address, since tools would take that to a real bus.
   */
  static void describeFunction(String name, SysfsContents.Listing files) {
    String function = "sys/devices/virtual/" + name + "/";
    String device = function + "infiniband/" + name;
    files.put(device + "/device@", "../..");
    files.put("sys/class/infiniband/" + name + "@", "../../../" + device);
    files.add(
        function,
        "vendor",
        "0x%04x".formatted(PCI_VENDOR),
        "device",
        "0x%04x".formatted(PCI_DEVICE));
    files.add(function, "class", "0x020000", "numa_node", -1);
    files.add(
        function,
        "modalias",
        "pci:v%08Xd%08Xsv%1$08Xsd00000000bc02sc00i00".formatted(PCI_VENDOR, PCI_DEVICE));
  }
}
