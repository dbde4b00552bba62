package io.verbena.cli;

import io.verbena.sm.text.CStyleNumbers;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.ISetter;
import picocli.CommandLine.Model.OptionSpec;

/** OpenSM's less common flags. Each stands for a line of opensm.conf. */
final class OpenSmFlags {
  /** Takes the line that a flag stands for. */
  interface Target {
    void override(String flag, String setting, String value);
  }

  /**
   * Rows of flags, setting, value and help. A value in angle brackets is the flag's argument. A
   * flag with no help is hidden: it is harmless or refused, or has a better name.
   */
  private static final String TABLE =
      """
      -Q --qos | qos | TRUE | Set the SL-to-VL and VL arbitration tables, and follow the QoS policy.
      -Y --qos_policy_file | qos_policy_file | <FILE> | Default: qos-policy.conf in /etc/opensm or /etc/rdma.
      -Z --part_enforce | part_enforce | <HOW> | How switches check P_Keys: both, in, out or off. Default: both.
      -W --allow_both_pkeys | allow_both_pkeys | TRUE | Let a port be both a full and a limited member.
      -r --reassign_lids | reassign_lids | TRUE | Give all ports new LIDs.
      -x --honor_guid2lid | honor_guid2lid_file | TRUE | After a takeover, let guid2lid outrank the ports' LIDs.
      -k --smkey | sm_key | <HEX> | The key that subnet managers share. Default: 1.
      --subnet_prefix | subnet_prefix | <HEX> | Default: 0xfe80000000000000.
      --sm_sl | sm_sl | <0-15> | The SL on which ports reach the manager. Default: 0.
      -t --timeout | transaction_timeout | <MS> | The wait for an SMP's response. Default: 200.
      --retries | transaction_retries | <N> | How often an SMP is sent again. Default: 3.
      -n --maxsmps | max_wire_smps | <N> | SMPs in flight. Default: 128.
      -I --inactive | sm_inactive | TRUE | Set nothing until a master enables this manager.
      --consolidate_ipv6_snm_req | consolidate_ipv6_snm_req | TRUE | Give a partition's IPv6 solicited-node groups one MLID.
      -J --pidfile | pid_file | <FILE> | Keep the process ID in this file.
      -N --no_part_enforce | no_partition_enforcement | TRUE
      -A --ucast_cache | use_ucast_cache | TRUE
      -z --connect_roots | connect_roots | TRUE
      -M --lid_matrix_file | lid_matrix_dump_file | <FILE>
      -U --lfts_file | lfts_file | <FILE>
      -S --sadb_file | sa_db_file | <FILE>
      -u --cn_guid_file | cn_guid_file | <FILE>
      -G --io_guid_file | io_guid_file | <FILE>
      -m --ids_guid_file | ids_guid_file | <FILE>
      -X --guid_routing_order_file | guid_routing_order_file | <FILE>
      -i --ignore_guids | port_prof_ignore_file | <FILE>
      -w --hop_weights_file | hop_weights_file | <FILE>
      -O --port_search_ordering_file --dimn_ports_file | port_search_ordering_file | <FILE>
      -H --max_reverse_hops | max_reverse_hops | <N>
      --port-shifting | port_shifting | TRUE
      --scatter-ports | scatter_ports | <SEED>
      --guid_routing_order_no_scatter | guid_routing_order_no_scatter | TRUE
      --do_mesh_analysis | do_mesh_analysis | TRUE
      --lash_start_vl | lash_start_vl | <VL>
      --nue_max_num_vls | nue_max_num_vls | <N>
      --torus_config | torus_config | <FILE>
      --prefix_routes_file | prefix_routes_file | <FILE>
      --congestion_control | congestion_control | TRUE
      --cc_key | cc_key | <KEY>
      --perfmgr | perfmgr | TRUE
      --perfmgr_sweep_time_s | perfmgr_sweep_time_s | <SECONDS>
      -y --stay_on_fatal | exit_on_fatal | FALSE
      -q --console | console | <KIND>
      -C --console-port | console_port | <PORT>
      -L --log_limit | log_max_size | <MB>
      -e --erase_log_file | accum_log_file | FALSE
      -D --D | log_flags | <FLAGS>
      -v --verbose | log_flags | 0x07
      --log_prefix | log_prefix | <TEXT>
      --dump_files_dir | dump_files_dir | <DIRECTORY>
      """;

  private OpenSmFlags() {}

  static void addTo(CommandSpec spec, Target target) {
    for (String row : TABLE.lines().toList()) {
      List<String> cells = Stream.of(row.split("\\|", -1)).map(String::strip).toList();
      String[] names = cells.get(0).split(" ", -1);
      String value = cells.get(2);
      OptionSpec.Builder option = OptionSpec.builder(names).hidden(cells.size() == 3);
      if (cells.size() > 3) {
        option.description(cells.get(3));
      }
      if (value.startsWith("<")) {
        option.type(String.class).paramLabel(value.substring(1, value.length() - 1));
        UnaryOperator<String> form = value.equals("<HEX>") ? CStyleNumbers::asHex : text -> text;
        add(
            spec,
            option,
            given -> target.override(names[0], cells.get(1), form.apply((String) given)));
      } else {
        // As an array, it may be repeated.
        add(
            spec,
            option.type(boolean[].class).arity("0"),
            _ -> target.override(names[0], cells.get(1), value));
      }
    }
    add(
        spec,
        OptionSpec.builder("-d", "--debug").hidden(true).type(String[].class),
        levels -> {
          for (String level : (String[]) levels) {
            switch (level) {
              case "0" -> target.override("-d0", "ignore_other_sm", "TRUE");
              case "3" -> target.override("-d3", "disable_multicast", "TRUE");
              default -> {} // The others concern OpenSM's own log and threads.
            }
          }
        });
  }

  private static void add(CommandSpec spec, OptionSpec.Builder option, Consumer<Object> given) {
    ISetter setter =
        new ISetter() {
          @Override
          public <T> T set(T value) {
            if (value != null) {
              given.accept(value);
            }
            return value;
          }
        };
    spec.addOption(option.setter(setter).build());
  }
}
