package io.verbena.nic.caps;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.connectx.text.Outside;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("outside")
class LayoutTest {
  private static final String PRELUDE =
      """
      #include <stddef.h>
      #include <stdint.h>
      #include <stdio.h>
      typedef uint8_t u8;
      #define DECLARE_FLEX_ARRAY(type, name) type name[0]
      #define BIT(n) (1UL << (n))
      #define BIT_ULL(n) (1ULL << (n))
      #include "mlx5_ifc.h"
      #include "cap_types.h"
      /* In these structures a byte stands for a bit. */
      #define SHOW(name, type, s, f) \\
        printf("%s %d %zu %zu\\n", name, type, offsetof(struct s, f), sizeof(((struct s *)0)->f));
      int main(void) {
      """;

  @Test
  void everyFieldLiesWhereTheKernelsHeaderHasIt(@TempDir Path directory) throws Exception {
    Path headers = Outside.MODULE.resolve("target/mlx5-headers");
    Outside.run(Outside.MODULE.resolve("src/test/sh/mlx5-headers"), headers);
    StringBuilder program = new StringBuilder(PRELUDE);
    List<String> ours = new ArrayList<>();
    for (CapabilityField field : CapabilityField.ALL.values()) {
      CapabilityType type = field.type();
      String member = field.name().substring(field.name().indexOf('.') + 1);
      program.append(
          "SHOW(\"%s\", MLX5_CAP_%s, mlx5_ifc_%s_bits, %s)\n"
              .formatted(
                  field.name(),
                  type.name(),
                  type.layout(),
                  member.replaceFirst("^(nic|esw)_\\w+\\.", "flow_table_properties_$0")));
      ours.add("%s %d %d %d".formatted(field.name(), type.code(), field.firstBit(), field.width()));
    }
    Path source = Files.writeString(directory.resolve("layout.c"), program.append("}\n"));
    Outside.run("gcc", "-I", headers, "-o", directory.resolve("layout"), source);

    assertThat(ours)
        .hasSizeGreaterThan(2000)
        .isEqualTo(Outside.run(directory.resolve("layout")).lines().toList());
  }
}
