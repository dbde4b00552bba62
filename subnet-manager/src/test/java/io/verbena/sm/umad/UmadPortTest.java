package io.verbena.sm.umad;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.linux.NativeLibrary;
import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.SaFields;
import io.verbena.packet.mad.SmpFields;
import io.verbena.sm.port.DirectedRoute;
import io.verbena.sm.port.MadPeer;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The library is one of our own making: this proves the calls, and not what a card does. */
@Tag("outside")
class UmadPortTest {
  private static NativeLibrary library;
  private final List<String> warnings = new ArrayList<>();

  @BeforeAll
  static void compile(@TempDir Path directory) throws Exception {
    String file = directory.resolve("fake-umad.so").toString();
    Process gcc =
        new ProcessBuilder("gcc", "-shared", "-fPIC", "-o", file, "src/test/c/fake-umad.c")
            .inheritIO()
            .start();
    assertThat(gcc.waitFor()).isZero();
    library = NativeLibrary.load(file).orElseThrow();
  }

  private static byte[] smp(int modifier) {
    return DirectedRoute.LOCAL.request(Mad.METHOD_GET, SmpFields.PORT_INFO, modifier);
  }

  @Test
  void smpsGoByTheSmiDeviceAndAllElseByTheGsiDevice() throws IOException {
    try (UmadPort port = UmadPort.open(library, 0, warnings::add)) {
      assertThat(port.toString()).startsWith("smi0 port 1");
      for (int mgmtClass : List.of(SaFields.MGMT_CLASS, SmpFields.DIRECTED_ROUTE, 4)) {
        port.send(Mad.bytesOf(mgmtClass, 1, Mad.METHOD_GET, 1), MadPeer.of(1, 1), 0);
        assertThat(Mad.MGMT_CLASS.get(port.receive(10_000).message())).isEqualTo(mgmtClass);
      }
      assertThat(port.receive(1)).isNull();
    }
    assertThat(warnings).isEmpty();
  }

  @Test
  void failedWritesAreLostMadsAndAreReportedOnce() throws IOException {
    try (UmadPort port = UmadPort.open(library, 0, warnings::add)) {
      for (int i = 0; i < 200; i++) {
        port.send(smp(0xdead), MadPeer.DIRECTED, 200);
      }
      port.send(smp(1), MadPeer.DIRECTED, 200);
      assertThat(Mad.ATTRIBUTE_MODIFIER.get(port.receive(10_000).message())).isOne();
    }
    assertThat(warnings).singleElement().asString().contains("smi0", "memory", "counts as lost");
  }
}
