package io.verbena.nic.abi;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.link.MtuCode;
import io.verbena.linux.Errno;
import io.verbena.linux.Libc;
import io.verbena.linux.NativeMemory;
import io.verbena.linux.Struct;
import io.verbena.nic.mlx5.MaskedWqe;
import io.verbena.nic.prm.CqeOpcode;
import io.verbena.nic.prm.CqeSyndrome;
import io.verbena.nic.prm.Mlx5Constants;
import io.verbena.nic.prm.Mlx5Segments;
import io.verbena.nic.prm.WqeOpcode;
import io.verbena.verbs.Mtu;
import io.verbena.verbs.SendRequest;
import java.io.IOException;
import java.lang.reflect.Field;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Has gcc hold our layouts, constants and work requests against the installed headers. */
@Tag("outside")
class LibraryHeadersTest {
  private static final String HEADERS =
      """
      #include <errno.h>
      #include <fcntl.h>
      #include <infiniband/mlx5dv.h>
      #include <infiniband/verbs.h>
      #include <poll.h>
      #include <rdma/rdma_cma.h>
      #include <stddef.h>
      #include <stdio.h>
      #include <sys/eventfd.h>
      #include <sys/resource.h>
      """;

  @TempDir private Path directory;
  private final StringBuilder source = new StringBuilder(HEADERS);

  private void same(String expression, Object value) {
    source.append(
        "_Static_assert((%s) == (%s), \"%1$s is not %2$s\");\n".formatted(expression, value));
  }

  private void check(Struct struct, String path, Struct.Member member) {
    String type = "struct " + struct.name();
    String origin = member.offset() < 0 ? "(long)offsetof(%s, context)".formatted(type) : "0";
    same("(long)offsetof(%s, %s) - %s".formatted(type, path, origin), member.offset());
    same("sizeof ((%s *)0)->%s".formatted(type, path), member.size());
  }

  /** What gcc has to say, and then the program. */
  private String run(String main) throws IOException, InterruptedException {
    Files.writeString(directory.resolve("check.c"), source + "int main(void) {\n" + main + "}\n");
    Process process =
        new ProcessBuilder("sh", "-c", "gcc -w check.c && ./a.out")
            .directory(directory.toFile())
            .redirectErrorStream(true)
            .start();
    String said = new String(process.getInputStream().readAllBytes(), UTF_8);
    return process.waitFor() == 0 ? said : "It failed: " + said;
  }

  @Test
  void everyStructureIsTheLibrarys() throws Exception {
    int members = 0;
    for (Class<?> holder :
        List.of(
            IbvStructs.class,
            IbvWorkStructs.class,
            RdmaCmStructs.class,
            Mlx5dvStructs.class,
            Mlx5Segments.class)) {
      for (Class<?> layout : holder.getDeclaredClasses()) {
        Struct struct = (Struct) layout.getField("STRUCT").get(null);
        if (struct.size() != 0) {
          same("sizeof(struct %s)".formatted(struct.name()), struct.size());
        }
        struct.members().forEach((path, member) -> check(struct, path, member));
        members += struct.members().size();
      }
    }
    assertThat(members).isGreaterThan(150);
    assertThat(run("")).isEmpty();
  }

  /** A structure that is passed as another, or read as another, has to start like it. */
  @Test
  void everyStructureThatStandsForAnotherStartsLikeIt() throws Exception {
    for (String member : List.of("send_cq", "recv_cq", "srq", "cap", "qp_type", "sq_sig_all")) {
      same(
          "offsetof(struct ibv_qp_init_attr, %s)".formatted(member),
          "offsetof(struct ibv_qp_init_attr_ex, %s)".formatted(member));
    }
    same("offsetof(struct ibv_srq_init_attr, attr)", IbvStructs.SrqInitAttr.ATTR.offset());
    same("offsetof(struct rdma_cm_event, param.ud)", RdmaCmStructs.Event.CONN.offset());
    same(
        "offsetof(struct rdma_ud_param, private_data)",
        RdmaCmStructs.ConnParam.PRIVATE_DATA.offset());
    same(
        "offsetof(struct rdma_ud_param, private_data_len)",
        RdmaCmStructs.ConnParam.PRIVATE_DATA_LEN.offset());
    assertThat(run("")).isEmpty();
  }

  @Test
  void everyConstantIsTheLibrarys() throws Exception {
    List<Field> constants =
        Stream.of(IbvConstants.class, Mlx5Constants.class, Errno.class, Libc.class)
            .flatMap(holder -> Stream.of(holder.getFields()))
            .filter(field -> field.getType() == int.class)
            .toList();
    assertThat(constants).hasSizeGreaterThan(100);
    same("EFD_CLOEXEC", Libc.O_CLOEXEC);
    for (Field field : constants) {
      same("(int)" + field.getName(), field.getInt(null));
    }
    for (Mtu mtu : Mtu.values()) {
      same("IBV_" + mtu.name(), MtuCode.of(mtu));
    }
    Stream.of(WqeOpcode.values()).forEach(each -> same("MLX5_OPCODE_" + each, each.code()));
    Stream.of(CqeOpcode.values()).forEach(each -> same("MLX5_CQE_" + each, each.code()));
    Stream.of(CqeSyndrome.values()).forEach(each -> same("MLX5_CQE_SYNDROME_" + each, each.code()));
    same("sizeof(struct ibv_grh)", 40);
    assertThat(run("return __VERBS_ABI_IS_EXTENDED != (void *)-1;")).isEmpty();
  }

  @Test
  void aMisplacedMemberIsNoticed() throws Exception {
    check(IbvStructs.Mr.STRUCT, "lkey", new Struct.Member(IbvStructs.Mr.RKEY.offset(), 4));
    assertThat(run("")).contains("lkey) - 0 is not 40");
  }

  /** The headers have no structures for the operands, so those are written out, as UCX has them. */
  @Test
  void everyWorkRequestIsWhatLibmlx5sSettersMake() throws Exception {
    source.append(
        """
        static void show(int opcode, int opmod, uint64_t address, int word, int count, uint64_t *operands) {
          uint64_t wqe[10] = {0};
          int segments = 3 + (count * word + 15) / 16;
          mlx5dv_set_ctrl_seg((void *)wqe, 0, opcode, opmod, 0xabcdef,
                              MLX5_WQE_CTRL_CQ_UPDATE | MLX5_WQE_CTRL_FENCE, segments, 0, 0);
          *(struct mlx5_wqe_raddr_seg *)(wqe + 2) =
              (struct mlx5_wqe_raddr_seg){.raddr = htobe64(address), .rkey = htobe32(0x80000123)};
          for (int i = 0; i < count; i++)
            if (word == 8) wqe[4 + i] = htobe64(operands[i]);
            else ((uint32_t *)wqe)[8 + i] = htobe32(operands[i]);
          mlx5dv_set_data_seg((void *)(wqe + 2 * segments - 2), word, 0x90000456, 0x7f0011223348);
          for (size_t i = 0; i < sizeof wqe; i++) printf("%02x", ((uint8_t *)wqe)[i]);
          puts("");
        }
        #define SWAP MLX5_OPCODE_ATOMIC_MASKED_CS
        #define ADD MLX5_OPCODE_ATOMIC_MASKED_FA
        """);
    String wanted =
        run(
            """
            show(SWAP, 9, 0x1008, 8, 4, (uint64_t[]){3, 1, 4, 2});
            show(SWAP, 8, 0x1004, 4, 4, (uint64_t[]){3, 1, 4, 2});
            show(SWAP, 8, 0x1004, 4, 4, (uint64_t[]){0x12340000, 0, 0xffff0000, 0});
            show(ADD, 9, 0x1008, 8, 2, (uint64_t[]){5, 0x8000000000000080});
            show(ADD, 8, 0x1004, 4, 2, (uint64_t[]){0xff00, 0x8000});
            """);
    int key = 0x80000123;
    MaskedWqe wqe = new MaskedWqe();
    int flags = Mlx5Constants.MLX5_WQE_CTRL_CQ_UPDATE | Mlx5Constants.MLX5_WQE_CTRL_FENCE;
    assertThat(
            Stream.of(
                    new SendRequest().maskedCompareAndSwap(0x1008, key, 8, 1, 2, 3, 4),
                    new SendRequest().maskedCompareAndSwap(0x1004, key, 4, 1, 2, 3, 4),
                    new SendRequest().swap(0x1006, key, 2, 0x1234),
                    new SendRequest().maskedFetchAndAdd(0x1008, key, 8, 5, 0x80),
                    new SendRequest().maskedFetchAndAdd(0x1005, key, 1, -1, 0))
                .map(request -> wqe.build(request, 0xabcdef, flags, 0x7f0011223348L, 0x90000456))
                .map(address -> HexFormat.of().formatHex(NativeMemory.bytesAt(address, 80))))
        .containsExactlyElementsOf(wanted.lines().toList());
  }
}
