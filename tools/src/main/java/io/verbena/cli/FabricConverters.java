package io.verbena.cli;

import io.verbena.cli.option.OptionConverters;
import io.verbena.fabric.FabricClient;
import io.verbena.fabric.NodePlacement;
import io.verbena.fabric.cable.ImpairmentUnits;
import io.verbena.verbs.Mtu;
import java.net.InetSocketAddress;
import java.util.OptionalInt;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads the arguments of {@code verbena fabric}. */
final class FabricConverters {
  private static final Pattern PORT_NAME = Pattern.compile("([^:]{1,255})(?::(\\d{1,4}))?");
  private static final Pattern ADDRESS = Pattern.compile("(\\[.+\\]|[^:]+)(?::(\\d{1,5}))?");

  private FabricConverters() {}

  static FabricClient.PortName portName(String text) {
    Matcher parts = PORT_NAME.matcher(text);
    if (!parts.matches()) {
      throw OptionConverters.refusal(text, "NODE:PORT, as in L0:5, or an adapter's name");
    }
    return new FabricClient.PortName(
        parts.group(1),
        parts.group(2) == null
            ? OptionalInt.empty()
            : OptionalInt.of(Integer.parseInt(parts.group(2))));
  }

  static InetSocketAddress address(String text) {
    Matcher parts = ADDRESS.matcher(text);
    int port =
        !parts.matches()
            ? 0
            : parts.group(2) == null
                ? NodePlacement.DEFAULT_UDP_PORT
                : Integer.parseInt(parts.group(2));
    if (port < 1 || port > 65535) {
      throw OptionConverters.refusal(
          text, "ADDRESS or ADDRESS:PORT, as in 10.0.0.1 or [fd00::1]:4792");
    }
    InetSocketAddress address = new InetSocketAddress(parts.group(1), port);
    if (address.isUnresolved()
        || address.getAddress().isAnyLocalAddress()
        || address.getAddress().isMulticastAddress()) {
      throw OptionConverters.refusal(text, "one host's own address, or a name that resolves to it");
    }
    return address;
  }

  static NodePlacement.Rule place(String text) {
    int split = text.lastIndexOf('=');
    if (split < 1) {
      throw OptionConverters.refusal(text, "NODES=ADDRESS, as in 'L0,S*=10.0.0.1'");
    }
    return new NodePlacement.Rule(
        Pattern.compile(",").splitAsStream(text.substring(0, split)).map(String::strip).toList(),
        address(text.substring(split + 1)));
  }

  static Mtu mtu(String text) {
    return Stream.of(Mtu.values())
        .filter(mtu -> text.equals(Integer.toString(mtu.bytes())))
        .findFirst()
        .orElseThrow(() -> OptionConverters.refusal(text, "256, 512, 1024, 2048 or 4096"));
  }

  /** Gives a share from 0 to 1. */
  static final class Percent implements ITypeConverter<Double> {
    @Override
    public Double convert(String text) {
      return read(ImpairmentUnits::share, text);
    }
  }

  /** Gives nanoseconds. */
  static final class Delay implements ITypeConverter<Long> {
    @Override
    public Long convert(String text) {
      return read(ImpairmentUnits::delayNanos, text);
    }
  }

  /** Gives bits a second. */
  static final class Rate implements ITypeConverter<Long> {
    @Override
    public Long convert(String text) {
      return read(ImpairmentUnits::bitsPerSecond, text);
    }
  }

  private static <T> T read(Function<String, T> reader, String text) {
    try {
      return reader.apply(text);
    } catch (IllegalArgumentException e) {
      throw new TypeConversionException(e.getMessage());
    }
  }
}
