package io.verbena.sm.settings;

import io.verbena.sm.text.CStyleNumbers;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The settings of OpenSM, and of NVIDIA's version of it, that are no {@link SmSetting}. Each is
 * harmless to pass over, or else is refused unless its value asks for nothing.
 */
final class UnappliedSettings {
  static final String UNSET = "(null)";

  /** The values that switch a feature off, as {@link #canonical} writes them. */
  private static final Set<String> OFF = Set.of(UNSET, "false", "off", "0");

  /** A name that ends in {@code *} stands for all that begin so. */
  private static final List<String> HARMLESS =
      Stream.of(
              // These concern OpenSM's own process: its log, dumps, console and threads.
              "log_flags log_max_size log_prefix accum_log_file force_log_flush syslog_log_flags",
              "per_module_logging_file dump_* sa_db_dump* sm_db_dump subnet_lst_file",
              "virt_dump_file ftree_ca_order_dump_file node_name_map_name console console_port",
              "single_thread max_msg_fifo_* exit_on_fatal fsync_high_avail_files enable_crashd",
              "event_db_dump_file event_plugin_options perfmgr* osm_stats_* routing_threads_num",
              "max_threads_per_core verbose_bypass_policy_file activity_report_subjects",
              // These say how SMPs are sent, and not what they set.
              "max_wire_smps2 max_smps_timeout long_transaction_timeout use_optimized_slvl",
              "suppress_sl2vl_mad_status_errors max_seq_redisc max_alt_dr_path_retries",
              "force_heavy_sweep_window sweep_every_hup_signal mepi_cache_enabled validate_smp*",
              // These tune OpenSM's routing engines. Verbena's own connect all ports.
              "port_profile_switch_nodes port_prof_ignore_file hop_weights_file dimn_ports_file",
              "port_search_ordering_file avoid_throttled_links connect_roots use_ucast_cache",
              "cn_guid_file io_guid_file quasi_ftree_indexing max_reverse_hops ids_guid_file",
              "guid_routing_order_* do_mesh_analysis lash_start_vl nue_* port_shifting",
              "scatter_ports torus_config calc_missing_routes updn_lid_tracking_* pqft_structure",
              "use_scatter_for_switch_lid offsweep_balancing_* improved_lmc_path_distribution",
              "dor_hyper_cube_mode enable_inc_mc_routing mc_primary_root_guid",
              "mc_secondary_root_guid mc_roots_file ar_* enable_ar_* shield_mode",
              // OpenSM reads these, and sets no port by them.
              "qos_max_vls qos_ca_max_vls qos_sw0_max_vls qos_swe_max_vls qos_rtr_max_vls",
              // A subscription always ends when its port leaves.
              "drop_event_subscriptions drop_subscr_on_report_fail",
              // These count only beside a setting that is refused.
              "cc_key cc_max_outstanding_mads cc_sw_cong_* cc_ca_cong_* cc_cct cc_key_lease_*",
              "cc_key_protect_* vs_key_lease_* vs_key_ci_protect_* n2n_key_lease_*",
              "n2n_key_protect_* key_mgr_seed sa_etm_* virt_max_ports_in_process",
              "virt_default_hop_limit rtr_pr_* aguid_default_hop_limit router_policy_file",
              "topo_config_file load_inform_info_from_sadb",
              // These tune NVIDIA's checks for unhealthy ports.
              "hm_unhealthy_ports_checks hm_ca_* hm_sw_* hm_num_* hm_reboots_*")
          .flatMap(names -> Stream.of(names.split(" ")))
          .toList();

  /**
   * What Verbena does in place of a setting.
   *
   * @param neutral the values that ask for nothing else, besides {@link #UNSET}
   */
  private record Lack(String reason, Set<String> neutral) {}

  private static final Map<String, Lack> LACKS = new HashMap<>();

  static {
    lack("m_key_per_port", "Verbena gives all ports one M_Key");
    lack("cc_key_enable vs_key_enable n2n_key_enable", "Verbena sets no key but the M_Key");
    lack("sa_enhanced_trust_model", "Verbena's SA answers untrusted clients as OpenSM's does");
    lack("sa_pr_full_world_queries_allowed", "Verbena's SA lists all paths if asked", "true");
    // A list that has only 0 names no port, and so admits none.
    lack("allowed_sm_guids", "Verbena admits other subnet managers by sm_key alone", UNSET);
    lack("ignore_other_sm", "Verbena always takes part in choosing the master");
    lack("master_sm_priority", "Verbena keeps its sm_priority as master");
    lack("babbling_port_policy", "Verbena disables no port for its traps");
    lack("held_back_sw_file hm_ports_health_policy_file", "Verbena keeps out no node by a file");
    lack("topo_config_enabled", "Verbena admits nodes wherever they are cabled");
    lack("virt_enabled", "Verbena manages no virtual ports", "0", "1");
    lack("sharp_enabled", "Verbena does not set up SHARP", "0", "1");
    lack("congestion_control mlnx_congestion_control", "Verbena sets up no congestion control");
    lack("rtr_aguid_enable router_policy_enabled", "Verbena gives no paths to other subnets");
    lack("lfts_file lid_matrix_dump_file", "Verbena takes no routes from a file");
    lack("pgrp_policy_file topo_policy_file rch_policy_file", "Verbena has no routing chains");
    lack("enhanced_qos_policy_file", "Verbena sets no rate limits on ports");
    lack("sa_db_file", "Verbena's SA starts empty, and has hosts register again");
    lack("event_plugin_name", "Verbena loads no plug-ins");
    lack("disable_multicast", "Verbena always routes multicast");
    lack("consolidate_ipv4_mask", "each IPv4 group has its own MLID", "4294967295");
    lack("override_create_mcg_sl", "a group has the SL that its maker asks for", "255");
    lack("default_mcg_mtu", "give mtu= in partitions.conf", "4");
    lack("default_mcg_rate", "give rate= in partitions.conf", "3");
    lack("max_neighbor_mtu", "a link gets the largest MTU that both ends have", "0", "5");
    lack("lmc_esp0", "Verbena gives a switch one LID");
    lack("use_mfttop", "Verbena sets MulticastFDBTop wherever a switch has it", "true");
    lack("fdr10", "Verbena leaves FDR10 as a port has it", "0", "1", "255");
    lack("enable_quirks", "Verbena does not lower the MTU of paths for InfiniHost adapters");
  }

  private UnappliedSettings() {}

  private static void lack(String names, String reason, String... neutral) {
    for (String name : names.split(" ", -1)) {
      LACKS.put(name, new Lack(reason, neutral.length == 0 ? OFF : Set.of(neutral)));
    }
  }

  static boolean isKnown(String name) {
    return LACKS.containsKey(name) || HARMLESS.stream().anyMatch(entry -> covers(entry, name));
  }

  private static boolean covers(String entry, String name) {
    return entry.endsWith("*")
        ? name.startsWith(entry.substring(0, entry.length() - 1))
        : name.equals(entry);
  }

  /**
   * Why the subnet would not be what this setting asks for, or null if it can be passed over. An
   * unknown setting may guard something, so it passes only if it is off, and off forbids nothing.
   */
  static @Nullable String objection(String name, String value) {
    String given = canonical(value);
    Lack lack = LACKS.get(name);
    if (lack != null) {
      return given.equals(UNSET) || lack.neutral.contains(given) ? null : lack.reason;
    }
    boolean off = given.equals(UNSET) || (OFF.contains(given) && !name.contains("allow"));
    return off || isKnown(name) ? null : "Verbena knows no such setting";
  }

  private static String canonical(String value) {
    try {
      return Long.toUnsignedString(CStyleNumbers.unsigned(value));
    } catch (IllegalArgumentException _) {
      return value.toLowerCase(Locale.ROOT);
    }
  }
}
