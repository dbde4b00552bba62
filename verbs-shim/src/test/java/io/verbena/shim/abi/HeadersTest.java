package io.verbena.shim.abi;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.link.UverbsCodes;
import io.verbena.linux.Struct;
import io.verbena.linux.UmadAbi;
import io.verbena.resource.DeviceLimits;
import io.verbena.shim.program.LibraryProtocol;
import io.verbena.verbs.Access;
import io.verbena.verbs.Advice;
import io.verbena.verbs.AsyncEvent;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.Limit;
import io.verbena.verbs.Mtu;
import io.verbena.verbs.Port;
import io.verbena.verbs.QueuePairState;
import io.verbena.verbs.WorkCompletion;
import java.io.IOException;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.ToIntFunction;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Has gcc hold our copies of layouts and numbers against the kernel's and libibverbs' headers. */
@Tag("outside")
class HeadersTest {
  private static final Path LIBRARY = Path.of("src/main/c/library").toAbsolutePath();

  /** Linux has had FLUSH and ATOMIC WRITE since 6.2. */
  private static final String IF_KERNEL_HAS_FLUSH =
      "#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 2, 0)";

  @TempDir private Path directory;
  private final List<String> lines = new ArrayList<>();

  private void include(String... headers) {
    Stream.of(headers).forEach(header -> lines.add("#include <" + header + ">"));
  }

  private void same(String expression, Object value) {
    lines.add("_Static_assert((%s) == (%s), \"%1$s is not %2$s\");".formatted(expression, value));
  }

  private void sameOnNewKernels(Runnable checks) {
    lines.add(IF_KERNEL_HAS_FLUSH);
    checks.run();
    lines.add("#endif");
  }

  /** What gcc has to say against the lines. */
  private String objections() throws IOException, InterruptedException {
    lines.addAll(0, List.of("#include <stddef.h>", "#include <linux/version.h>"));
    Path source = Files.write(directory.resolve("check.c"), lines);
    Process gcc =
        new ProcessBuilder("gcc", "-fsyntax-only", "-w", "-I" + LIBRARY, source.toString())
            .redirectErrorStream(true)
            .start();
    String said = new String(gcc.getInputStream().readAllBytes(), UTF_8);
    return gcc.waitFor() == 0 ? said : "gcc failed: " + said;
  }

  private static List<Field> constants(Class<?> holder, Class<?> type) {
    List<Field> fields =
        Stream.of(holder.getDeclaredFields())
            .filter(field -> Modifier.isStatic(field.getModifiers()) && field.getType() == type)
            .toList();
    fields.forEach(field -> field.setAccessible(true));
    assertThat(fields).isNotEmpty();
    return fields;
  }

  private void checkLayout(Struct struct) {
    String type = "struct " + struct.name();
    // We leave out the padding that ends some, but never a member.
    same("(sizeof(%s) + 7) / 8".formatted(type), Math.ceilDiv(struct.size(), 8));
    if (struct.name().endsWith("_resp") || struct.name().startsWith("rxe_")) {
      same("sizeof(%s)".formatted(type), struct.size());
    }
    struct
        .members()
        .forEach(
            (name, member) -> {
              Runnable checks =
                  () -> {
                    same("offsetof(%s, %s)".formatted(type, name), member.offset());
                    same("sizeof ((%s *)0)->%s".formatted(type, name), member.size());
                  };
              if (name.contains("wr.flush.")) {
                sameOnNewKernels(checks);
              } else {
                checks.run();
              }
            });
  }

  @Test
  void everyStructureIsTheKernels() throws Exception {
    include(
        "netinet/in.h",
        "rdma/ib_user_verbs.h",
        "rdma/rdma_user_cm.h",
        "rdma/rdma_user_rxe.h",
        "rdma/mlx5-abi.h",
        "rdma/ib_user_mad.h");
    for (Field field : constants(Mlx5Abi.class, int.class)) {
      same(field.getName(), field.getInt(null));
    }
    for (Field field : constants(UmadAbi.class, int.class)) {
      same("(int) IB_USER_MAD_" + field.getName(), field.getInt(null));
    }
    for (Class<?> holder :
        List.of(UverbsAbi.class, UcmAbi.class, RxeAbi.class, Mlx5Abi.class, UmadAbi.class)) {
      for (Field field : constants(holder, Struct.class)) {
        boolean isRecent = field.getName().equals("WRITE_CM_EVENT");
        lines.add(isRecent ? "#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 18, 0)" : "#if 1");
        checkLayout((Struct) field.get(null));
        lines.add("#endif");
      }
    }
    assertThat(objections()).isEmpty();
  }

  @Test
  void aMisplacedMemberIsNoticed() throws Exception {
    include("rdma/ib_user_verbs.h");
    checkLayout(new Struct("ib_uverbs_reg_mr_resp").u32("mr_handle rkey lkey"));
    assertThat(objections()).contains("lkey) is not 8");
  }

  /** A name of the kernel's stands for one that Debian 12's headers lack. */
  private <E extends Enum<E>> void checkCodes(
      E[] values, ToIntFunction<E> code, String prefix, Map<String, String> renamed) {
    for (E value : values) {
      String name = renamed.getOrDefault(value.name(), value.name());
      if (name.startsWith("IB_UVERBS_")) {
        sameOnNewKernels(() -> same(name, code.applyAsInt(value)));
      } else {
        same(prefix + name, code.applyAsInt(value));
      }
    }
  }

  @Test
  void everyCodeIsLibibverbs() throws Exception {
    include("infiniband/verbs.h");
    for (Field field : constants(UverbsCodes.class, int.class)) {
      same("IBV_" + field.getName(), field.getInt(null));
    }
    checkCodes(QueuePairState.values(), UverbsCodes::of, "IBV_QPS_", Map.of("ERROR", "ERR"));
    checkCodes(Port.State.values(), UverbsCodes::of, "IBV_PORT_", Map.of());
    checkCodes(Mtu.values(), UverbsCodes::of, "IBV_", Map.of());
    checkCodes(Advice.values(), UverbsCodes::of, "IBV_ADVISE_MR_ADVICE_", Map.of());
    checkCodes(
        Access.values(),
        UverbsCodes::of,
        "IBV_ACCESS_",
        Map.of(
            "BIND_WINDOW", "MW_BIND",
            "FLUSH_GLOBAL", "IB_UVERBS_ACCESS_FLUSH_GLOBAL",
            "FLUSH_PERSISTENT", "IB_UVERBS_ACCESS_FLUSH_PERSISTENT"));
    checkCodes(
        CompletionStatus.values(),
        UverbsCodes::of,
        "IBV_WC_",
        Map.ofEntries(
            Map.entry("LOCAL_LENGTH_ERROR", "LOC_LEN_ERR"),
            Map.entry("LOCAL_QP_OPERATION_ERROR", "LOC_QP_OP_ERR"),
            Map.entry("LOCAL_PROTECTION_ERROR", "LOC_PROT_ERR"),
            Map.entry("FLUSHED", "WR_FLUSH_ERR"),
            Map.entry("WINDOW_BIND_ERROR", "MW_BIND_ERR"),
            Map.entry("BAD_RESPONSE", "BAD_RESP_ERR"),
            Map.entry("REMOTE_INVALID_REQUEST", "REM_INV_REQ_ERR"),
            Map.entry("REMOTE_ACCESS_ERROR", "REM_ACCESS_ERR"),
            Map.entry("REMOTE_OPERATION_ERROR", "REM_OP_ERR"),
            Map.entry("RETRY_EXCEEDED", "RETRY_EXC_ERR"),
            Map.entry("RNR_RETRY_EXCEEDED", "RNR_RETRY_EXC_ERR")));
    checkCodes(
        WorkCompletion.Kind.values(),
        UverbsCodes::of,
        "IBV_WC_",
        Map.of(
            "WRITE", "RDMA_WRITE",
            "READ", "RDMA_READ",
            "COMPARE_AND_SWAP", "COMP_SWAP",
            "FETCH_AND_ADD", "FETCH_ADD",
            "BIND_WINDOW", "BIND_MW",
            "LOCAL_INVALIDATE", "LOCAL_INV",
            "FLUSH", "IB_UVERBS_WC_FLUSH",
            "ATOMIC_WRITE", "IB_UVERBS_WC_ATOMIC_WRITE",
            "RECEIVE", "RECV",
            "RECEIVE_WRITE_WITH_IMMEDIATE", "RECV_RDMA_WITH_IMM"));
    checkCodes(
        AsyncEvent.Type.values(),
        UverbsCodes::of,
        "IBV_EVENT_",
        Map.of(
            "CQ_ERROR", "CQ_ERR",
            "PORT_ERROR", "PORT_ERR",
            "QP_REQUEST_ERROR", "QP_REQ_ERR",
            "QP_ACCESS_ERROR", "QP_ACCESS_ERR",
            "COMMUNICATION_ESTABLISHED", "COMM_EST",
            "LAST_WQE_REACHED", "QP_LAST_WQE_REACHED"));
    assertThat(objections()).isEmpty();
  }

  @Test
  void netlinksNumbersAreTheKernels() throws Exception {
    include("rdma/rdma_netlink.h");
    for (Field field : constants(NldevAbi.class, int.class)) {
      same("RDMA_NLDEV_" + field.getName(), field.getInt(null));
    }
    assertThat(objections()).isEmpty();
  }

  @Test
  void bothHalvesOfTheProtocolAgree() throws Exception {
    include("protocol.h");
    Map<String, String> sizes =
        Map.of(
            "REQUEST_HEADER",
            "sizeof(struct request)",
            "REPLY_HEADER",
            "sizeof(struct reply)",
            "ROOT_BYTES",
            "sizeof(struct registration) - 16",
            "LOCATION_BYTES",
            "sizeof(struct location)",
            "LOG_BYTES",
            "sizeof(struct unmap_log)",
            "CONTROL_BYTES",
            "sizeof(struct control)");
    for (Field field : constants(LibraryProtocol.class, int.class)) {
      String name = field.getName();
      if (name.equals("VERSION")) {
        assertThat(LIBRARY.resolve("protocol.h"))
            .content()
            .contains("#define PROTOCOL_VERSION \"" + LibraryProtocol.VERSION + "\"");
      } else if (name.endsWith("_AT")) {
        String member = name.replaceFirst("_AT$", "").toLowerCase(Locale.ROOT);
        same("offsetof(struct control, " + member + ")", field.getInt(null));
      } else if (name.endsWith("_IN_LOG")) {
        String member = name.replaceFirst("_IN_LOG$", "").toLowerCase(Locale.ROOT);
        same("offsetof(struct unmap_log, " + member + ")", field.getInt(null));
      } else {
        String own =
            name.matches("(MAX|MAY|ARMED|MISSED|POLLED|CALL|UNMAPPING)_.*")
                ? name
                : "REQUEST_" + name;
        same(sizes.getOrDefault(name, own), field.getInt(null));
      }
    }
    assertThat(objections()).isEmpty();
  }

  private void sameOffsets(String ours, String theirs, String... members) {
    for (String member : members) {
      same(
          "offsetof(struct %s, %s)".formatted(ours, member),
          "offsetof(struct %s, %s)".formatted(theirs, member));
    }
  }

  @Test
  void theLibraryKnowsLibibverbsAndTheKernel() throws Exception {
    include("infiniband/verbs.h", "rdma/rdma_user_cm.h", "rdma/ib_user_mad.h", "abi.h");
    include("valgrind/memcheck.h");
    same("MEMCHECK_DEFINE_IF_ADDRESSABLE", "VG_USERREQ__MAKE_MEM_DEFINED_IF_ADDRESSABLE");
    same("UMAD_IOCTL_TYPE", "RDMA_IOCTL_MAGIC");
    same("UVERBS_REQ_NOTIFY_CQ", "IB_USER_VERBS_CMD_REQ_NOTIFY_CQ");
    same("UVERBS_POST_SEND", "IB_USER_VERBS_CMD_POST_SEND");
    same("UVERBS_GET_CONTEXT", "IB_USER_VERBS_CMD_GET_CONTEXT");
    same("UVERBS_REG_MR", "IB_USER_VERBS_CMD_REG_MR");
    same("ACCESS_LOCAL_WRITE", "IBV_ACCESS_LOCAL_WRITE");
    same("EVENT_DEVICE_FATAL", "IBV_EVENT_DEVICE_FATAL");
    same("sizeof(struct register_command) - 8", "sizeof(struct ib_uverbs_reg_mr)");
    same(
        "offsetof(struct register_command, access_flags) - 8",
        "offsetof(struct ib_uverbs_reg_mr, access_flags)");
    same("sizeof(struct async_event)", "sizeof(struct ib_uverbs_async_event_desc)");
    sameOffsets("async_event", "ib_uverbs_async_event_desc", "event_type");
    same("UCM_GET_EVENT", "RDMA_USER_CM_CMD_GET_EVENT");
    same("sizeof(struct command_header)", "sizeof(struct ib_uverbs_cmd_hdr)");
    same("sizeof(struct command_header)", "sizeof(struct rdma_ucm_cmd_hdr)");
    same("sizeof(struct doorbell_command) - 8", "sizeof(struct ib_uverbs_post_send)");
    same("sizeof(struct notify_command) - 8", "sizeof(struct ib_uverbs_req_notify_cq)");
    for (String member : List.of("qp_handle", "wr_count")) {
      same(
          "offsetof(struct doorbell_command, %s) - 8".formatted(member),
          "offsetof(struct ib_uverbs_post_send, %s)".formatted(member));
    }
    same(
        "offsetof(struct notify_command, solicited_only) - 8",
        "offsetof(struct ib_uverbs_req_notify_cq, solicited_only)");
    sameOffsets("cq", "ibv_cq_ex", "context", "channel", "handle", "start_poll", "next_poll");
    sameOffsets("qp", "ibv_qp_ex", "wr_set_inline_data", "wr_set_inline_data_list");
    sameOffsets("data_buffer", "ibv_data_buf", "addr", "length");
    sameOffsets("device", "ibv_device", "dev_name");
    same("FORK_UNNEEDED", "IBV_FORK_UNNEEDED");
    same("MOST_INLINE_BYTES", DeviceLimits.of(Limit.INLINE_BYTES));
    sameOffsets("context", "ibv_context", "cmd_fd");
    same("offsetof(struct context, poll_cq)", "offsetof(struct ibv_context, ops.poll_cq)");
    same(
        "offsetof(struct context, req_notify_cq)",
        "offsetof(struct ibv_context, ops.req_notify_cq)");
    for (String member :
        "alloc_parent_domain dealloc_td alloc_td query_rt_values create_cq_ex open_qp create_qp_ex get_srq_num open_xrcd close_xrcd context"
            .split(" ", -1)) {
      same(
          "offsetof(struct extended_context, %s)".formatted(member),
          "offsetof(struct verbs_context, %s) - offsetof(struct verbs_context, advise_mr)"
              .formatted(member));
    }
    assertThat(objections()).isEmpty();
  }

  @Test
  void theVerbsThatTheLibrarySuppliesHaveLibibverbsLayouts() throws Exception {
    include("infiniband/verbs.h", "netinet/in.h", "rdma/rdma_user_rxe.h", "abi.h");
    sameOffsets("pd", "ibv_pd", "handle");
    sameOffsets("parent_domain_init_attr", "ibv_parent_domain_init_attr", "td", "comp_mask");
    sameOffsets("mr", "ibv_mr", "pd", "addr", "length", "handle", "lkey", "rkey");
    sameOffsets("sge", "ibv_sge", "length", "lkey");
    sameOffsets("send_wr", "ibv_send_wr", "next", "send_flags");
    same("offsetof(struct send_wr, remote_srqn)", "offsetof(struct ibv_send_wr, qp_type)");
    sameOffsets("values", "ibv_values_ex", "raw_clock");
    sameOffsets("cq_init_attr", "ibv_cq_init_attr_ex", "wc_flags", "comp_mask", "parent_domain");
    sameOffsets("cq", "ibv_cq_ex", "read_completion_ts", "read_completion_wallclock_ns");
    sameOffsets("xrcd_init_attr", "ibv_xrcd_init_attr", "fd", "oflags");
    sameOffsets(
        "qp_init_attr",
        "ibv_qp_init_attr_ex",
        "recv_cq",
        "srq",
        "cap.max_inline_data",
        "qp_type",
        "comp_mask",
        "xrcd",
        "create_flags",
        "send_ops_flags");
    sameOffsets("qp_open_attr", "ibv_qp_open_attr", "qp_num", "xrcd", "qp_context", "qp_type");
    sameOffsets("qp", "ibv_qp", "qp_context", "recv_cq", "handle", "qp_num", "state", "qp_type");
    sameOffsets("qp", "ibv_qp_ex", "wr_set_xrc_srqn", "wr_start", "wr_complete", "wr_abort");
    sameOffsets(
        "ring",
        "rxe_queue_buf",
        "log2_elem_size",
        "index_mask",
        "producer_index",
        "consumer_index",
        "data");
    sameOffsets("send_wqe", "rxe_send_wr", "send_flags");
    same("sizeof(struct send_wr)", "sizeof(struct ibv_send_wr)");
    same("offsetof(struct srq, srq_type)", "sizeof(struct ibv_srq)");
    same("offsetof(struct context, post_send)", "offsetof(struct ibv_context, ops.post_send)");
    for (String name :
        List.of(
            "ACCESS_ON_DEMAND",
            "QPT_RC",
            "QPT_XRC_SEND",
            "QPT_XRC_RECV",
            "QPS_RTS",
            "QPS_UNKNOWN",
            "SRQT_XRC",
            "WC_RECV",
            "QP_STATE")) {
      same(name, "IBV_" + name);
    }
    assertThat(objections()).isEmpty();
  }

  @Test
  void theLibraryKnowsLibmlx5sIoctls() throws Exception {
    include(
        "rdma/rdma_user_ioctl_cmds.h", "rdma/mlx5_user_ioctl_cmds.h", "rdma/mlx5-abi.h", "abi.h");
    same("VERBS_IOCTL", "RDMA_VERBS_IOCTL");
    sameOffsets(
        "ioctl_header", "ib_uverbs_ioctl_hdr", "object_id", "method_id", "num_attrs", "attrs");
    sameOffsets("ioctl_attribute", "ib_uverbs_attr", "len", "flags", "data");
    List<String> names =
        Pattern.compile("\\b(OBJECT|METHOD|ATTR|MMAP)_\\w+")
            .matcher(Files.readString(LIBRARY.resolve("abi.h")))
            .results()
            .map(MatchResult::group)
            .toList();
    assertThat(names).hasSizeGreaterThan(10).allSatisfy(name -> same(name, "MLX5_IB_" + name));
    assertThat(objections()).isEmpty();
  }

  @Test
  void bothHalvesOfTheLibrarysOwnCommandsAgree() throws Exception {
    include("rdma/ib_user_verbs.h", "commands.h");
    for (Field field : constants(ShimAbi.class, int.class)) {
      same("SHIM_" + field.getName(), field.getInt(null));
    }
    for (Field field : constants(ShimAbi.class, Struct.class)) {
      checkLayout((Struct) field.get(null));
    }
    for (String name : List.of("REREG_MR", "CREATE_QP", "OPEN_XRCD", "CLOSE_XRCD", "OPEN_QP")) {
      same("UVERBS_" + name, "IB_USER_VERBS_CMD_" + name);
    }
    sameOffsets("rereg_mr_command", "ib_uverbs_rereg_mr", "flags", "hca_va", "access_flags");
    sameOffsets("stamped_completion", "ib_uverbs_wc", "opcode", "qp_num");
    sameOffsets("open_xrcd_command", "ib_uverbs_open_xrcd", "oflags");
    sameOffsets("create_qp_command", "ib_uverbs_create_qp", "pd_handle", "qp_type");
    sameOffsets("open_qp_command", "ib_uverbs_open_qp", "pd_handle", "qpn", "qp_type");
    assertThat(objections()).isEmpty();
  }
}
