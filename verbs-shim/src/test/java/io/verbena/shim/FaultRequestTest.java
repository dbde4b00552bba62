package io.verbena.shim;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.verbena.verbs.Gid;
import java.net.InetAddress;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class FaultRequestTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "loss 1.5% peer 10.0.0.2",
        "--loss=1.5% --peer 10.0.0.2",
        " LOSS=1.5%,peer=10.0.0.2\r\n",
        "loss\u00a01.5%\tpeer 10.0.0.2"
      })
  void theWaysToTypeAFaultReadAlike(String text) {
    FaultRequest request = new FaultRequest(text);

    assertThat(request).hasToString("loss 1.5% peer 10.0.0.2");
    assertThat(request.impairment.loss()).isEqualTo(0.015);
    assertThat(request.selection.peer()).isEqualTo(Gid.of(InetAddress.ofLiteral("10.0.0.2")));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
      lose 1%               | 'lose' is no fault
      loss                  | loss needs a value
      loss 101%             | Invalid loss: '101%'. Use a percentage
      loss 0                | That is no fault
      loss 1% loss 2%       | loss is given twice
      delay 5               | Invalid delay
      down error            | Give one of down and error
      down peer 10.0.0.2    | peer does not go with down
      error for 1s          | for does not go with error
      error qp 1            | Invalid qp
      error peer db1        | Use an IPv4 or IPv6 address
      program rping         | Name a fault
      loss 1% seed x        | Use a whole number
      """)
  void aMistakeIsNamed(String text, String complaint) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> new FaultRequest(text))
        .withMessageContaining(complaint);
  }
}
