package io.verbena.fabric.control;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.verbena.control.ControlMessage;
import io.verbena.control.ControlProtocol;
import io.verbena.fabric.node.NodeIdentity;
import io.verbena.link.AdapterDirectory;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A program may have another release's library than the fabric, so these words must stay. */
class AdapterAssignmentTest {
  private static final ControlProtocol PROTOCOL = new ControlProtocol(1, "", "");
  private static final String WORDS =
      "H1,,1,-2,3,4,5,6,7,127.0.0.2,8,127.0.0.1,9,4096,H2,198.18.0.2,10,127.0.0.3";

  private static byte[] encode(Object... values) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    PROTOCOL.write(new DataOutputStream(bytes), values);
    return bytes.toByteArray();
  }

  private static ControlMessage decode(byte[] bytes) throws IOException {
    return PROTOCOL.read(new DataInputStream(new ByteArrayInputStream(bytes)));
  }

  @Test
  void anAssignmentHasTheWordsOfVersionOne() throws IOException {
    var other =
        new AdapterDirectory.Entry(
            "H2", InetAddress.ofLiteral("198.18.0.2"), 10, InetAddress.ofLiteral("127.0.0.3"));
    var assignment =
        new AdapterAssignment(
            new NodeIdentity("H1", "", 1, -2, 3, 4, 5),
            6,
            7,
            InetAddress.ofLiteral("127.0.0.2"),
            8,
            InetAddress.ofLiteral("127.0.0.1"),
            9,
            4096,
            List.of(other));
    byte[] expected = encode(List.of(WORDS.split(",", -1)));

    assertThat(encode(assignment)).isEqualTo(expected);
    assertThat(decode(expected).next(AdapterAssignment.class)).isEqualTo(assignment);
  }

  @Test
  void aShortMessageIsAnError() {
    assertThatIOException()
        .isThrownBy(() -> decode(encode("H1", "", 1)).next(AdapterAssignment.class))
        .withMessageContaining("holds no AdapterAssignment");
  }
}
