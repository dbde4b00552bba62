package io.verbena.sm.manager;

import static java.util.concurrent.TimeUnit.MINUTES;

import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.SmpFields;
import io.verbena.packet.mad.SmpFields.Notice;
import io.verbena.sm.port.MadPort;
import io.verbena.sm.port.MadPort.Received;
import io.verbena.sm.settings.SmSetting;
import io.verbena.sm.subnet.Subnet;
import io.verbena.sm.subnet.SubnetPort;
import io.verbena.sm.sweep.SmConfiguration;
import io.verbena.sm.text.OperatorLog;
import java.io.IOException;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Represses each trap, and turns it into a sweep or a warning. A trap is only ever a hint. */
final class TrapHandler {
  /** The most warnings in a minute, among which none is repeated. */
  private static final int MAX_WARNINGS = 50;

  /** The byte of a Notice that names the port in traps 129 to 131. */
  private static final int PORT_NUMBER = 14;

  private final MadPort port;
  private final SweepRequests sweepRequests;
  private final OperatorLog log;
  private final Set<String> warned = new HashSet<>();
  private long minuteStart = System.nanoTime();

  TrapHandler(MadPort port, SweepRequests sweepRequests, OperatorLog log) {
    this.port = port;
    this.sweepRequests = sweepRequests;
    this.log = log;
  }

  void receive(Received trap, SmConfiguration configuration, @Nullable Subnet subnet)
      throws IOException {
    byte[] repress = Arrays.copyOf(trap.message(), Mad.LENGTH);
    Mad.METHOD.set(repress, Mad.METHOD_TRAP_REPRESS);
    SmpFields.M_KEY.set(repress, configuration.get(SmSetting.M_KEY));
    port.send(repress, trap.from(), 0);

    byte[] notice = SmpFields.DATA.getBytes(repress);
    if (Notice.IS_GENERIC.get(notice) == 0) {
      return;
    }
    int number = Notice.TRAP_NUMBER.get(notice);
    int issuer = Notice.ISSUER_LID.get(notice);
    String meaning = meaning(number, notice);
    if (number == Notice.LOCAL_CHANGE
        || (number == Notice.LINK_STATE_CHANGED && configuration.get(SmSetting.SWEEP_ON_TRAP))) {
      sweepRequests.addTrapFrom(issuer);
    } else if (subnet != null && meaning != null) {
      SubnetPort source = subnet.portWithLid(issuer);
      warn(
          "%s reports %s (trap %d)."
              .formatted(source == null ? "LID " + issuer : source.node(), meaning, number));
    }
  }

  private static @Nullable String meaning(int number, byte[] notice) {
    String where = " on port " + (notice[PORT_NUMBER] & 0xFF);
    return switch (number) {
      case Notice.LINK_INTEGRITY -> "too many link errors" + where;
      case Notice.BUFFER_OVERRUN -> "too many buffer overruns" + where;
      case Notice.FLOW_CONTROL_TIMEOUT -> "missing flow control updates" + where;
      case Notice.BAD_M_KEY -> "an SMP with a wrong M_Key";
      case Notice.BAD_P_KEY, Notice.BAD_P_KEY_AT_SWITCH -> "a packet with a wrong P_Key";
      case Notice.BAD_Q_KEY -> "a packet with a wrong Q_Key";
      default -> null;
    };
  }

  private void warn(String warning) {
    long now = System.nanoTime();
    if (now - minuteStart > MINUTES.toNanos(1)) {
      minuteStart = now;
      warned.clear();
    }
    if (warned.size() < MAX_WARNINGS && warned.add(warning)) {
      log.warn(warning);
    }
  }
}
