package io.verbena.sm.settings;

import io.verbena.sm.routing.RoutingEngine;
import io.verbena.sm.text.CStyleNumbers;
import io.verbena.sm.text.PrintableText;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A setting of opensm.conf that Verbena applies, with its name, its default and its syntax. {@link
 * UnappliedSettings} has all the others.
 */
public record SmSetting<T>(String name, T fallback, Function<String, T> parser) {
  private static final Map<String, SmSetting<?>> BY_NAME = new HashMap<>();

  /** The port to bind to, or 0 for the first InfiniBand port. */
  public static final SmSetting<Long> GUID = add("guid", 0L, CStyleNumbers::guid);

  public static final SmSetting<Long> M_KEY = key("m_key", 0);
  public static final SmSetting<Integer> M_KEY_LEASE_PERIOD =
      number("m_key_lease_period", 0, 0xffff);
  public static final SmSetting<Integer> M_KEY_PROTECTION_LEVEL =
      number("m_key_protection_level", 0, 3);
  public static final SmSetting<Boolean> M_KEY_LOOKUP = flag("m_key_lookup", true);
  public static final SmSetting<Long> SM_KEY = key("sm_key", 1);
  public static final SmSetting<Long> SA_KEY = key("sa_key", 1);
  public static final SmSetting<Long> SUBNET_PREFIX = key("subnet_prefix", 0xfe80L << 48);
  public static final SmSetting<Integer> LMC = number("lmc", 0, 7);
  public static final SmSetting<Integer> SM_SL = number("sm_sl", 0, 15);
  public static final SmSetting<Boolean> REASSIGN_LIDS = flag("reassign_lids", false);
  public static final SmSetting<Boolean> HONOR_GUID2LID_FILE = flag("honor_guid2lid_file", false);

  public static final SmSetting<Integer> PACKET_LIFE_TIME = number("packet_life_time", 0x12, 31);
  public static final SmSetting<Integer> VL_STALL_COUNT = number("vl_stall_count", 7, 7);
  public static final SmSetting<Integer> LEAF_VL_STALL_COUNT = number("leaf_vl_stall_count", 7, 7);
  public static final SmSetting<Integer> HEAD_OF_QUEUE_LIFETIME =
      number("head_of_queue_lifetime", 0x12, 31);
  public static final SmSetting<Integer> LEAF_HEAD_OF_QUEUE_LIFETIME =
      number("leaf_head_of_queue_lifetime", 0x10, 31);
  public static final SmSetting<Integer> MAX_OP_VLS = number("max_op_vls", 5, 1, 5);
  public static final SmSetting<Integer> SUBNET_TIMEOUT = number("subnet_timeout", 18, 31);
  public static final SmSetting<Integer> LOCAL_PHY_ERRORS_THRESHOLD =
      number("local_phy_errors_threshold", 8, 15);
  public static final SmSetting<Integer> OVERRUN_ERRORS_THRESHOLD =
      number("overrun_errors_threshold", 8, 15);
  public static final SmSetting<Integer> FORCE_LINK_SPEED = number("force_link_speed", 15, 15);
  public static final SmSetting<Integer> FORCE_LINK_SPEED_EXT =
      number("force_link_speed_ext", 31, 31);
  public static final SmSetting<Integer> FORCE_LINK_WIDTH = number("force_link_width", 255, 255);

  public static final SmSetting<Optional<Path>> PARTITION_CONFIG_FILE =
      file("partition_config_file");
  public static final SmSetting<Boolean> NO_PARTITION_ENFORCEMENT =
      flag("no_partition_enforcement", false);
  public static final SmSetting<Enforcement> PART_ENFORCE =
      add("part_enforce", Enforcement.BOTH, SmSetting::enforcement);
  public static final SmSetting<Boolean> ALLOW_BOTH_PKEYS = flag("allow_both_pkeys", false);
  public static final SmSetting<Boolean> KEEP_PKEY_INDEXES = flag("keep_pkey_indexes", true);

  /** The byte that marks the alias GUIDs that the SA makes up. */
  public static final SmSetting<Integer> SM_ASSIGNED_GUID = number("sm_assigned_guid", 0, 255);

  public static final SmSetting<Boolean> CONSOLIDATE_IPV6_SNM_REQ =
      flag("consolidate_ipv6_snm_req", false);
  public static final SmSetting<Boolean> IPOIB_MCGROUP_CREATION_VALIDATION =
      flag("ipoib_mcgroup_creation_validation", true);
  public static final SmSetting<Boolean> MCGROUP_JOIN_VALIDATION =
      flag("mcgroup_join_validation", true);
  public static final SmSetting<Boolean> USE_ORIGINAL_EXTENDED_SA_RATES_ONLY =
      flag("use_original_extended_sa_rates_only", false);

  /** The highest rate code that the SA may give. */
  public static final SmSetting<Integer> MAX_RATE_ENUM = number("max_rate_enum", 63, 2, 255);

  public static final SmSetting<Boolean> SA_CHECK_SGID_SPOOFING =
      flag("sa_check_sgid_spoofing", false);

  /** Read only to refuse it, if it has a route. */
  public static final SmSetting<Optional<Path>> PREFIX_ROUTES_FILE = file("prefix_routes_file");

  /** In seconds; 0 for no periodic sweep. */
  public static final SmSetting<Integer> SWEEP_INTERVAL =
      number("sweep_interval", 10, Integer.MAX_VALUE);

  public static final SmSetting<Boolean> SWEEP_ON_TRAP = flag("sweep_on_trap", true);
  public static final SmSetting<Boolean> FORCE_HEAVY_SWEEP = flag("force_heavy_sweep", false);

  /** Names of engines, to be tried in turn; none to let the topology decide. */
  public static final SmSetting<List<String>> ROUTING_ENGINE =
      add("routing_engine", List.of(), RoutingEngine::names);

  public static final SmSetting<Optional<Path>> ROOT_GUID_FILE = file("root_guid_file");

  public static final SmSetting<Integer> SM_PRIORITY = number("sm_priority", 0, 15);
  public static final SmSetting<Boolean> SM_INACTIVE = flag("sm_inactive", false);

  /** In milliseconds. */
  public static final SmSetting<Integer> SMINFO_POLLING_TIMEOUT =
      number("sminfo_polling_timeout", 1000, 1, Integer.MAX_VALUE);

  public static final SmSetting<Integer> POLLING_RETRY_NUMBER =
      number("polling_retry_number", 4, 1, Integer.MAX_VALUE);

  /** SMPs in flight; 0 for as many as Verbena likes. */
  public static final SmSetting<Integer> MAX_WIRE_SMPS =
      number("max_wire_smps", 0, Integer.MAX_VALUE);

  /** In milliseconds. */
  public static final SmSetting<Integer> TRANSACTION_TIMEOUT =
      number("transaction_timeout", 200, 1, Integer.MAX_VALUE);

  public static final SmSetting<Integer> TRANSACTION_RETRIES =
      number("transaction_retries", 3, 100);
  public static final SmSetting<Boolean> NO_CLIENTS_REREG = flag("no_clients_rereg", false);
  public static final SmSetting<Boolean> DAEMON = flag("daemon", false);
  public static final SmSetting<Optional<Path>> LOG_FILE = file("log_file");
  public static final SmSetting<Optional<Path>> PID_FILE = file("pid_file");

  /** Whether to program the tables of {@link QosSettings}. */
  public static final SmSetting<Boolean> QOS = flag("qos", false);

  public static final SmSetting<Optional<Path>> QOS_POLICY_FILE = file("qos_policy_file");

  static final QosSettings.Keys QOS_ALL = new QosSettings.Keys("qos_");
  static final QosSettings.Keys QOS_CA = new QosSettings.Keys("qos_ca_");
  static final QosSettings.Keys QOS_SW0 = new QosSettings.Keys("qos_sw0_");
  static final QosSettings.Keys QOS_SWE = new QosSettings.Keys("qos_swe_");
  static final QosSettings.Keys QOS_RTR = new QosSettings.Keys("qos_rtr_");

  /** The directions in which a switch's ports to hosts check P_Keys. */
  public enum Enforcement {
    BOTH,
    IN,
    OUT,
    OFF
  }

  static @Nullable SmSetting<?> named(String name) {
    return BY_NAME.get(name);
  }

  static <T> SmSetting<T> add(String name, T fallback, Function<String, T> parser) {
    SmSetting<T> setting = new SmSetting<>(name, fallback, parser);
    BY_NAME.put(name, setting);
    return setting;
  }

  private static SmSetting<Long> key(String name, long fallback) {
    return add(name, fallback, CStyleNumbers::unsigned);
  }

  private static SmSetting<Integer> number(String name, int fallback, int most) {
    return number(name, fallback, 0, most);
  }

  private static SmSetting<Integer> number(String name, int fallback, int least, int most) {
    return add(name, fallback, text -> (int) CStyleNumbers.between(least, most, text));
  }

  private static SmSetting<Optional<Path>> file(String name) {
    return add(name, Optional.empty(), text -> Optional.of(Path.of(text)));
  }

  private static SmSetting<Boolean> flag(String name, boolean fallback) {
    return add(
        name,
        fallback,
        text ->
            switch (text.toUpperCase(Locale.ROOT)) {
              case "TRUE" -> true;
              case "FALSE" -> false;
              default ->
                  throw new IllegalArgumentException(
                      PrintableText.quoted(text) + " is neither TRUE nor FALSE");
            });
  }

  private static Enforcement enforcement(String text) {
    for (Enforcement enforcement : Enforcement.values()) {
      if (enforcement.name().equalsIgnoreCase(text)) {
        return enforcement;
      }
    }
    throw new IllegalArgumentException(PrintableText.quoted(text) + " is not both, in, out or off");
  }
}
