package io.verbena.link;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.packet.header.Opcode;
import io.verbena.packet.header.Operation;
import io.verbena.packet.header.TransportService;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.Gid;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class OutboundTest {
  private static final Gid GID = new Gid(1, 1);

  private final OutboundBatch out = new OutboundBatch();
  private final Route route = new Route(0, GID, AddressVector.to(GID).withTrafficClass(0));

  private void add(Route route, int payload, int count) {
    for (int packet = 0; packet < count; packet++) {
      out.add(route, Opcode.of(TransportService.RC, Operation.SEND_MIDDLE), payload, 0, 0, 0, 0);
    }
  }

  private List<Integer> trains() {
    return IntStream.range(0, out.endTrain()).mapToObj(out::packets).toList();
  }

  @Test
  void aTrainHoldsOneDatagramOrSixtyFourPackets() {
    add(route, 1024, 63);
    add(route, 4096, 16);
    add(new Route(0, GID, AddressVector.to(GID).withTrafficClass(1)), 8, 65);
    assertThat(trains()).containsExactly(62, 1, 15, 1, 64, 1);
  }

  @Test
  void aShorterPacketEndsItsTrainAndEqualRoutesShareOne() {
    add(route, 1024, 2);
    add(new Route(0, GID, AddressVector.to(GID).withTrafficClass(0)), 8, 3);
    assertThat(trains()).containsExactly(3, 2);
  }

  @Test
  void rewindingTakesBackWholeTrainsAndPartsOfThem() {
    add(route, 1024, 2);
    int mark = out.position();
    add(route, 1024, 70);
    out.rewind(mark);
    add(route, 1024, 1);
    assertThat(trains()).containsExactly(2, 1);
  }
}
