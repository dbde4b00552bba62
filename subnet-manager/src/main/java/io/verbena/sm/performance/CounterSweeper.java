package io.verbena.sm.performance;

import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.MadField;
import io.verbena.packet.mad.PmaFields;
import io.verbena.packet.mad.SmpFields.PortInfo;
import io.verbena.sm.port.MadPeer;
import io.verbena.sm.port.MadSender;
import io.verbena.sm.port.PendingRequests;
import io.verbena.sm.settings.SmSetting;
import io.verbena.sm.settings.SmSettings;
import io.verbena.sm.subnet.Subnet;
import io.verbena.sm.subnet.SubnetPort;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.Iterator;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Reads the counters of every active port, again and again, and names the links that err. One
 * thread at a time may call it, and must call {@link #advance} after anything else.
 */
public final class CounterSweeper {
  /** A link errs if it has this many physical errors between two readings, and one a second. */
  static final int LEAST_ERRORS = 10;

  /** A large subnet is read less often, so that it costs 2,000 MADs a second at most. */
  private static final int PORTS_A_SECOND = 1_000;

  private static final int WINDOW = 16;
  private static final int BYTES_PER_WORD = 4;
  private static final ErrorCounter[] COUNTERS = ErrorCounter.values();

  /** What a port last said. */
  private static final class Reading {
    char @Nullable [] errors;
    long time;
    long words = -1;
    long packets;
    boolean lacksExtended;

    /** Whether its link had gone down since the reading before. */
    boolean retrained;
  }

  private final PendingRequests requests;
  private final BiConsumer<CableEnd, String> erring;
  private final long[] errors = new long[COUNTERS.length];
  private Map<CableEnd, Reading> readings = new HashMap<>();
  private Map<CableEnd, Reading> earlier = new HashMap<>();
  private SmSettings settings = SmSettings.DEFAULTS;
  private @Nullable Subnet subnet;
  private @Nullable Iterator<SubnetPort> unread;

  /**
   * Where our port has the default P_Key, which all ports admit. An indx0 partition displaces it.
   */
  private int pkeyIndex;

  private long lastStart;
  private long sweeps;
  private int answering;
  private int answered;
  private long words;
  private long packets;

  /** Makes a sweeper that tells {@code erring} of a port and its errors, each time that it errs. */
  public CounterSweeper(MadSender sender, BiConsumer<CableEnd, String> erring) {
    requests = new PendingRequests(sender);
    this.erring = erring;
  }

  /** Takes the subnet to read from now on, or null to read none. */
  public void watch(@Nullable Subnet next, SmSettings nextSettings, long now) {
    if (subnet == null || next == null) {
      lastStart = now;
      unread = null;
      requests.clear();
      readings.clear();
    }
    subnet = next;
    pkeyIndex = next == null ? 0 : Math.max(0, new String(next.smPort().pkeys()).indexOf(0xFFFF));
    settings = nextSettings;
  }

  /** Takes a response of the performance management class. */
  public void receive(byte[] response, MadPeer from, long now) {
    requests.onResponse(response, from, now);
  }

  /** Sends what is due, and returns when to call again, or the largest long. */
  public long advance(long now) {
    requests.expire(now);
    if (unread == null && subnet != null && now >= nextStart()) {
      lastStart = now;
      answered = 0;
      earlier = readings;
      readings = new HashMap<>();
      unread =
          subnet.nodes().stream()
              .flatMap(node -> node.ports().stream())
              .filter(CounterSweeper::isActive)
              .toList()
              .iterator();
    }
    while (unread != null && unread.hasNext() && requests.size() < WINDOW) {
      read(unread.next(), now);
    }
    if (unread != null && requests.size() == 0) {
      unread = null;
      sweeps++;
      answering = answered;
    }
    return unread == null ? nextStart() : requests.nextDeadline();
  }

  private long nextStart() {
    long seconds = settings.get(SmSetting.SWEEP_INTERVAL);
    return subnet == null || seconds == 0
        ? Long.MAX_VALUE
        : lastStart + 1000 * Math.max(seconds, readings.size() / PORTS_A_SECOND);
  }

  private static boolean isActive(SubnetPort port) {
    return port.peer() != null
        && port.lid() != 0
        && port.get(PortInfo.PORT_STATE) == PortInfo.ACTIVE;
  }

  private void read(SubnetPort port, long now) {
    CableEnd end = new CableEnd(port.node().guid(), port.number());
    Reading reading = Objects.requireNonNullElseGet(earlier.get(end), Reading::new);
    readings.put(end, reading);
    send(
        port,
        Mad.METHOD_GET,
        PmaFields.PORT_COUNTERS,
        0,
        now,
        (response, then) -> {
          if (response == null || Mad.STATUS.get(response) != 0) {
            return;
          }
          answered++;
          countErrors(end, reading, response, then);
          clearFullCounters(port, reading, response, then);
          if (!reading.lacksExtended) {
            send(
                port,
                Mad.METHOD_GET,
                PmaFields.PORT_COUNTERS_EXTENDED,
                0,
                then,
                (data, _) -> countData(reading, data));
          }
        });
  }

  /** A port that does not answer is left until the next sweep. */
  private void send(
      SubnetPort port,
      int method,
      int attribute,
      int counters,
      long now,
      PendingRequests.Callback callback) {
    byte[] mad = Mad.bytesOf(PmaFields.MGMT_CLASS, PmaFields.CLASS_VERSION, method, attribute);
    Mad.TRANSACTION_ID.set(mad, Integer.toUnsignedLong(requests.nextId()));
    PmaFields.PORT_SELECT.set(mad, port.number());
    PmaFields.COUNTER_SELECT.set(mad, counters);
    requests.start(
        mad,
        new MadPeer(port.lid(), Mad.GSI_QP, 0, 0, pkeyIndex, null),
        settings.get(SmSetting.TRANSACTION_TIMEOUT),
        now,
        callback);
  }

  private void countErrors(CableEnd end, Reading reading, byte[] response, long now) {
    char[] before = reading.errors;
    char[] counts = new char[COUNTERS.length];
    long physical = 0;
    for (int i = 0; i < counts.length; i++) {
      counts[i] = (char) COUNTERS[i].field.get(response);
      long added = before == null ? 0 : growth(before[i], counts[i]);
      errors[i] += added;
      physical += COUNTERS[i].isPhysical ? added : 0;
    }
    long seconds = Math.max(1, Math.round((now - reading.time) / 1000.0));
    reading.errors = counts;
    reading.time = now;
    // A sound link counts errors as it goes down and trains, so those are forgiven, but not twice.
    int downed = Arrays.asList(COUNTERS).indexOf(ErrorCounter.LINK_DOWNED);
    boolean retrained = before != null && growth(before[downed], counts[downed]) > 0;
    boolean forgiven = retrained && !reading.retrained;
    reading.retrained = retrained;
    if (!forgiven && physical >= Math.max(LEAST_ERRORS, seconds)) {
      erring.accept(end, physical + " errors in " + seconds + " s");
    }
  }

  /** A counter that has fallen was cleared, by us or by another program. */
  private static long growth(long before, long now) {
    return now >= before ? now - before : now;
  }

  /**
   * Counters stop at their highest value. Others may be reading them, so only those past half are
   * cleared.
   */
  private void clearFullCounters(SubnetPort port, Reading reading, byte[] response, long now) {
    int full = 0;
    for (int i = 0; i < COUNTERS.length; i++) {
      MadField field = COUNTERS[i].field;
      full |= field.get(response) >>> (field.bits() - 1) << i;
    }
    if (full != 0) {
      int selected = full;
      send(
          port,
          Mad.METHOD_SET,
          PmaFields.PORT_COUNTERS,
          selected,
          now,
          (cleared, _) -> {
            char[] counts = reading.errors;
            for (int i = 0;
                counts != null
                    && cleared != null
                    && Mad.STATUS.get(cleared) == 0
                    && i < counts.length;
                i++) {
              counts[i] = (selected & 1 << i) == 0 ? counts[i] : 0;
            }
          });
    }
  }

  private void countData(Reading reading, byte @Nullable [] response) {
    if (response == null || Mad.STATUS.get(response) != 0) {
      reading.lacksExtended = response != null;
      return;
    }
    long nowWords = PmaFields.WIDE_XMIT_DATA.getLong(response);
    long nowPackets = PmaFields.WIDE_XMIT_PKTS.getLong(response);
    if (reading.words >= 0) {
      words += growth(reading.words, nowWords);
      packets += growth(reading.packets, nowPackets);
    }
    reading.words = nowWords;
    reading.packets = nowPackets;
  }

  public CounterTotals totals() {
    Map<ErrorCounter, Long> byCounter = new EnumMap<>(ErrorCounter.class);
    for (int i = 0; i < COUNTERS.length; i++) {
      byCounter.put(COUNTERS[i], errors[i]);
    }
    return new CounterTotals(sweeps, answering, BYTES_PER_WORD * words, packets, byCounter);
  }
}
