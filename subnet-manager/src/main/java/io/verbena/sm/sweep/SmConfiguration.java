package io.verbena.sm.sweep;

import io.verbena.sm.routing.RoutingOptions;
import io.verbena.sm.sa.SaPolicy;
import io.verbena.sm.settings.Partitions;
import io.verbena.sm.settings.QosPolicy;
import io.verbena.sm.settings.RootGuids;
import io.verbena.sm.settings.SmSetting;
import io.verbena.sm.settings.SmSettings;
import io.verbena.sm.text.BadFileException;
import io.verbena.sm.text.TextFile;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/** The settings, and what the files that they name held when they were read. */
public record SmConfiguration(
    SmSettings settings, Partitions partitions, QosPolicy qosPolicy, RoutingOptions routing) {
  private static final List<SmSetting<?>> GUARDED =
      List.of(
          SmSetting.M_KEY,
          SmSetting.M_KEY_PROTECTION_LEVEL,
          SmSetting.SM_KEY,
          SmSetting.SA_KEY,
          SmSetting.SUBNET_PREFIX,
          SmSetting.SM_PRIORITY,
          SmSetting.ALLOW_BOTH_PKEYS,
          SmSetting.SA_CHECK_SGID_SPOOFING,
          SmSetting.QOS);

  /** Reads the files that the settings name. */
  public static SmConfiguration load(
      SmSettings settings, boolean allowCreditLoops, Consumer<String> warnings)
      throws BadFileException {
    Optional<Path> routes = settings.get(SmSetting.PREFIX_ROUTES_FILE);
    if (routes.isPresent() && !TextFile.statementsIfAny(routes.get()).isEmpty()) {
      throw new BadFileException(
          routes.get(),
          "cannot apply prefix_routes_file (Verbena gives no paths to other subnets)");
    }
    Optional<Path> file = settings.get(SmSetting.PARTITION_CONFIG_FILE);
    Partitions partitions =
        file.isPresent() ? Partitions.read(file.get(), warnings) : Partitions.DEFAULT;
    Optional<Path> policy = settings.get(SmSetting.QOS_POLICY_FILE);
    return new SmConfiguration(
        settings,
        partitions,
        policy.isPresent() && settings.get(SmSetting.QOS)
            ? QosPolicy.read(policy.get(), partitions, warnings)
            : QosPolicy.NONE,
        routing(settings, allowCreditLoops));
  }

  /** Reads only the roots. */
  public static SmConfiguration load(
      SmSettings settings, Partitions partitions, boolean allowCreditLoops)
      throws BadFileException {
    return new SmConfiguration(
        settings, partitions, QosPolicy.NONE, routing(settings, allowCreditLoops));
  }

  private static RoutingOptions routing(SmSettings settings, boolean allowCreditLoops)
      throws BadFileException {
    Optional<Path> roots = settings.get(SmSetting.ROOT_GUID_FILE);
    return new RoutingOptions(
        settings.get(SmSetting.ROUTING_ENGINE),
        roots.isPresent() ? RootGuids.read(roots.get()) : Set.of(),
        allowCreditLoops);
  }

  /**
   * Refuses a reload that would undo partitions, a key, the priority or QoS by no longer naming
   * them, as a file does while it is being rewritten.
   */
  @SuppressWarnings("ReferenceEquality") // A file may define just what holds without one.
  public void checkReload(SmConfiguration next) throws IOException {
    if (partitions != Partitions.DEFAULT && next.partitions == Partitions.DEFAULT) {
      throw new IOException(
          "partitions.conf is now absent or defines nothing. To make all ports full members,"
              + " write 'Default=0x7fff,ipoib: ALL=full;' in it.");
    }
    for (SmSetting<?> guard : GUARDED) {
      if (!next.settings.isSet(guard) && !get(guard).equals(next.get(guard))) {
        throw new IOException(
            "opensm.conf no longer has %s. To change it, give its new value."
                .formatted(guard.name()));
      }
    }
    if (!qosPolicy.rules().isEmpty()
        && next.qosPolicy.rules().isEmpty()
        && next.get(SmSetting.QOS)) {
      throw new IOException(
          "The QoS policy file is now absent or empty. To do without it, restart, or set 'qos FALSE'.");
    }
  }

  public SaPolicy saPolicy() {
    return new SaPolicy(settings, partitions, qosPolicy);
  }

  public <T> T get(SmSetting<T> setting) {
    return settings.get(setting);
  }
}
