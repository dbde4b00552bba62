package io.verbena.connectx.card;

import io.verbena.connectx.text.PastedText;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** One PCI function of a card. What its source does not tell is empty. */
public record CardIdentity(
    Optional<String> pciAddress,
    Optional<String> pciId,
    Optional<String> generation,
    Optional<String> rdmaDevice,
    Optional<String> netdev,
    Optional<String> firmware,
    Optional<String> boardId,
    NicLink link) {
  public static final String VENDOR = "15b3";

  private static final Pattern LSPCI =
      Pattern.compile(
          "((?:\\p{XDigit}{4,5}:)?)(\\p{XDigit}{2}:\\p{XDigit}{2}\\.[0-7]) (?!.*bridge).*\\b15b3:(\\p{XDigit}{4})\\b.*");

  public static boolean recognises(String text) {
    return SysfsAttributes.recognises(text) || !PastedText.matching(text, LSPCI).isEmpty();
  }

  /** The cards in sysfs text, or in what {@code lspci -nn} prints. */
  public static List<CardIdentity> all(String text) throws IOException {
    StringBuilder listed = new StringBuilder();
    for (MatchResult line : PastedText.matching(text, LSPCI)) {
      String domain = line.group(1).isEmpty() ? "0000:" : line.group(1);
      listed.append("%s%s/device 0x%s\n".formatted(domain, line.group(2), line.group(3)));
    }
    return SysfsAttributes.devices(listed + text).stream().map(CardIdentity::of).toList();
  }

  private static CardIdentity of(SysfsAttributes sysfs) {
    // The driver writes the same id in decimal, after MT.
    Optional<String> type = sysfs.get("hca_type").filter(name -> name.matches("MT\\d{4,5}"));
    Optional<Integer> ofDriver = type.map(name -> Integer.valueOf(name.substring(2)));
    Optional<Integer> id = sysfs.get("device").map(Integer::decode).or(() -> ofDriver);
    String vendor = sysfs.get("vendor").map(hex -> hex.replace("0x", "")).orElse(VENDOR);
    return new CardIdentity(
        sysfs.pciAddress(),
        id.map(device -> "%s:%04x".formatted(vendor, device)),
        id.filter(_ -> vendor.equals(VENDOR)).map(CardIdentity::generation),
        sysfs.ownerOf("fw_ver").or(() -> sysfs.ownerOf("state")),
        sysfs.ownerOf("operstate"),
        sysfs.get("fw_ver"),
        sysfs.get("board_id"),
        new NicLinkParser(sysfs, "").link());
  }

  private static String generation(int device) {
    return switch (device) {
      case 0x1003 -> "ConnectX-3";
      case 0x1007 -> "ConnectX-3 Pro";
      case 0x1011 -> "Connect-IB";
      case 0x1013 -> "ConnectX-4";
      case 0x1015 -> "ConnectX-4 Lx";
      case 0x1017 -> "ConnectX-5";
      case 0x1019 -> "ConnectX-5 Ex";
      case 0x101b -> "ConnectX-6";
      case 0x1012, 0x1014, 0x1016, 0x1018, 0x101a, 0x101c -> generation(device - 1) + " VF";
      case 0x101d -> "ConnectX-6 Dx";
      case 0x101e -> "ConnectX VF";
      case 0x101f -> "ConnectX-6 Lx";
      case 0x1021 -> "ConnectX-7";
      case 0x1023 -> "ConnectX-8";
      case 0x1025 -> "ConnectX-9";
      case 0xa2d2 -> "BlueField";
      case 0xa2d6 -> "BlueField-2";
      case 0xa2dc -> "BlueField-3";
      default -> "unknown";
    };
  }
}
