package io.verbena.cli.observe;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.TypeConversionException;

/** {@code [HOST:]PORT}, as the user wrote it and as an address. */
public record HostAndPort(String text, InetSocketAddress address) {
  private static final Pattern FORM = Pattern.compile("(?:(\\[.+]|[^:]+):)?(\\d{1,5})");

  public static HostAndPort parse(String text) {
    Matcher parts = FORM.matcher(text);
    if (!parts.matches() || Integer.parseInt(parts.group(2)) > 0xFFFF) {
      throw new TypeConversionException(
          "'%s'. Use a port up to 65535, such as 9464, 0.0.0.0:9464 or [::1]:9464."
              .formatted(text));
    }
    int port = Integer.parseInt(parts.group(2));
    InetSocketAddress address =
        parts.group(1) == null
            ? new InetSocketAddress(InetAddress.getLoopbackAddress(), port)
            : new InetSocketAddress(parts.group(1), port);
    if (address.isUnresolved()) {
      throw new TypeConversionException(
          "cannot resolve '%s'. Check the name, or give an address.".formatted(parts.group(1)));
    }
    return new HostAndPort(text, address);
  }

  static String url(InetSocketAddress address, String path) {
    String host = address.getAddress().getHostAddress();
    return "http://%s:%d%s"
        .formatted(host.contains(":") ? "[" + host + "]" : host, address.getPort(), path);
  }
}
