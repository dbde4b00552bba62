package io.verbena.rc;

import io.verbena.packet.header.Operation;
import io.verbena.packet.header.Packet;
import io.verbena.packet.header.TransportService;
import io.verbena.sim.ScriptedPeer;
import io.verbena.testing.End;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.Mtu;
import io.verbena.verbs.WorkCompletion;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;

/** A connected queue pair whose peer is the test. Both start at PSN 100, with MTU 256. */
abstract class RcBench {
  static final int MTU = 256;

  final ScriptedPeer peer = new ScriptedPeer();
  final End end = new End(peer.device, 64 * MTU);

  RcBench() {
    end.settings.mtu = Mtu.MTU_256;
  }

  @AfterEach
  void close() {
    peer.close();
  }

  void connect() {
    end.connectTo(AddressVector.to(ScriptedPeer.ADDRESS), ScriptedPeer.QPN, end.settings.psn);
  }

  Packet packet(Operation operation, int psn, int length) {
    return ScriptedPeer.packet(
        TransportService.RC, operation, end.qp.number(), psn, End.noise(length, psn));
  }

  void pass(long millis) throws InterruptedException {
    peer.network.sleep(Duration.ofMillis(millis));
  }

  /** The completions so far, each as "id STATUS". */
  List<String> completions() {
    List<String> all = new ArrayList<>();
    for (WorkCompletion one = WorkCompletion.create(); end.cq.poll(one); ) {
      all.add(one.id() + " " + one.status());
    }
    return all;
  }
}
