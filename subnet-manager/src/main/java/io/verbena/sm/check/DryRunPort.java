package io.verbena.sm.check;

import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.MadField;
import io.verbena.packet.mad.SmpFields;
import io.verbena.packet.mad.SmpFields.PortInfo;
import io.verbena.packet.mad.SmpFields.SmInfo;
import io.verbena.packet.mad.SmpFields.SwitchInfo;
import io.verbena.sm.election.SmDescription;
import io.verbena.sm.port.DirectedRoute;
import io.verbena.sm.port.MadPeer;
import io.verbena.sm.port.MadPort;
import java.io.IOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A port on which a subnet manager can sweep without effect. Only Gets leave it. Each Set goes out
 * as a Get of the same attribute, and is answered as if it had been carried out.
 */
final class DryRunPort implements MadPort {
  private static final int ALL_INPUT_PORTS = 1 << 17;

  /** In a Set of PortInfo, a 0 in these leaves them as they are. */
  private static final List<MadField> OPTIONAL =
      List.of(
          PortInfo.PORT_STATE,
          PortInfo.PHYSICAL_STATE,
          PortInfo.LINK_WIDTH_ENABLED,
          PortInfo.LINK_SPEED_ENABLED,
          PortInfo.LINK_SPEED_EXT_ENABLED);

  /** An attribute of the node at the end of a route. */
  record Place(DirectedRoute route, int attribute, int modifier) {}

  /** What a place holds, and what it would hold. */
  @SuppressWarnings("ArrayRecordComponent")
  record Write(byte[] before, byte[] after) {}

  private final MadPort port;

  /** The requests in flight as they were meant, by the low half of their TransactionID. */
  private final Map<Long, byte[]> requests = new HashMap<>();

  private final Map<Place, Write> writes = new LinkedHashMap<>();
  private final Map<Long, SmDescription> managers = new LinkedHashMap<>();
  private final Map<Long, Long> smKeys = new HashMap<>();

  /** The M_Keys that nodes keep, though the sweep may believe that it has changed them. */
  private final Map<DirectedRoute, Long> keys = new HashMap<>();

  DryRunPort(MadPort port) {
    this.port = port;
  }

  synchronized Map<Place, Write> writes() {
    return new LinkedHashMap<>(writes);
  }

  /** The other subnet managers that answered. */
  synchronized List<SmDescription> managers() {
    return List.copyOf(managers.values());
  }

  /** Those of them that a manager with this SM_Key ignores. A key of 0 admits all. */
  synchronized List<SmDescription> ignoredWith(long smKey) {
    return managers.values().stream()
        .filter(other -> smKey != 0 && !Objects.equals(smKeys.get(other.guid()), smKey))
        .toList();
  }

  @Override
  public long guid() {
    return port.guid();
  }

  @Override
  public void send(byte[] message, MadPeer to, int timeoutMillis) throws IOException {
    int method = Mad.METHOD.get(message);
    if (Mad.MGMT_CLASS.get(message) != SmpFields.DIRECTED_ROUTE
        || (method != Mad.METHOD_GET && method != Mad.METHOD_SET)) {
      return;
    }
    byte[] meant = Arrays.copyOf(message, Mad.LENGTH);
    synchronized (this) {
      SmpFields.M_KEY.set(meant, keys.getOrDefault(route(meant), SmpFields.M_KEY.getLong(meant)));
      requests.put(id(meant), meant);
    }
    byte[] get = meant.clone();
    Mad.METHOD.set(get, Mad.METHOD_GET);
    SmpFields.DATA.set(get, new byte[0]);
    int modifier = Mad.ATTRIBUTE_MODIFIER.get(get);
    if (Mad.ATTRIBUTE_ID.get(get) == SmpFields.SL_TO_VL_TABLE
        && (modifier & ALL_INPUT_PORTS) != 0) {
      Mad.ATTRIBUTE_MODIFIER.set(get, 1 << 8 | (modifier & 0xFF));
    }
    port.send(get, to, timeoutMillis);
  }

  @Override
  public @Nullable Received receive(int timeoutMillis) throws IOException {
    Received received = port.receive(timeoutMillis);
    if (received != null) {
      pretend(received);
    }
    return received;
  }

  /** Changes a response in place. */
  private synchronized void pretend(Received received) {
    byte[] response = received.message();
    byte[] request = requests.remove(id(response));
    if (request == null || received.unanswered() || SmpFields.STATUS.get(response) != 0) {
      return;
    }
    Place place = place(request);
    byte[] data = SmpFields.DATA.getBytes(response);
    Write earlier = writes.get(place);
    if (place.attribute == SmpFields.SM_INFO) {
      SmDescription other = SmDescription.read(response);
      managers.put(other.guid(), other);
      smKeys.put(other.guid(), SmInfo.SM_KEY.getLong(data));
      SmInfo.SM_STATE.set(data, 0); // Not active, so that the sweep goes on as master.
    } else if (Mad.METHOD.get(request) == Mad.METHOD_SET) {
      keys.put(place.route, SmpFields.M_KEY.getLong(request));
      Write held = earlier == null ? new Write(data, data) : earlier;
      data = outcome(place.attribute, held.after, SmpFields.DATA.getBytes(request));
      if (earlier != null || !Arrays.equals(held.before, data)) {
        writes.put(place, new Write(held.before, data));
      }
    } else if (earlier != null) {
      data = earlier.after;
    }
    SmpFields.DATA.set(response, data);
  }

  /** What an attribute would be after a Set. */
  private static byte[] outcome(int attribute, byte[] held, byte[] set) {
    if (attribute == SmpFields.PORT_INFO) {
      OPTIONAL.stream()
          .filter(field -> field.get(set) == 0)
          .forEach(field -> field.set(set, field.get(held)));
      enableAll(set, PortInfo.LINK_WIDTH_ENABLED, PortInfo.LINK_WIDTH_SUPPORTED);
      enableAll(set, PortInfo.LINK_SPEED_ENABLED, PortInfo.LINK_SPEED_SUPPORTED);
      enableAll(set, PortInfo.LINK_SPEED_EXT_ENABLED, PortInfo.LINK_SPEED_EXT_SUPPORTED);
      PortInfo.CLIENT_REREGISTER.set(set, PortInfo.CLIENT_REREGISTER.get(held));
    } else if (attribute == SmpFields.SWITCH_INFO) {
      SwitchInfo.PORT_STATE_CHANGE.set(set, 0);
    } else if (attribute == SmpFields.SL_TO_VL_TABLE) {
      System.arraycopy(held, Long.BYTES, set, Long.BYTES, set.length - Long.BYTES);
    }
    return set;
  }

  private static void enableAll(byte[] info, MadField enabled, MadField supported) {
    if (enabled.get(info) == (1 << enabled.bits()) - 1) {
      enabled.set(info, supported.get(info));
    }
  }

  /** The SL-to-VL tables of all external input ports count as one, since they are set alike. */
  private static Place place(byte[] request) {
    int attribute = Mad.ATTRIBUTE_ID.get(request);
    int modifier = Mad.ATTRIBUTE_MODIFIER.get(request);
    return new Place(
        route(request),
        attribute,
        switch (attribute) {
          case SmpFields.PORT_INFO -> modifier & 0xFF;
          case SmpFields.SL_TO_VL_TABLE -> (modifier > 0xFF ? 1 << 8 : 0) | (modifier & 0xFF);
          default -> modifier;
        });
  }

  private static DirectedRoute route(byte[] smp) {
    byte[] path = SmpFields.INITIAL_PATH.getBytes(smp);
    return new DirectedRoute(
        IntStream.rangeClosed(1, SmpFields.HOP_COUNT.get(smp))
            .mapToObj(hop -> path[hop] & 0xFF)
            .toList());
  }

  /** The election and the sweep number their requests apart, but ask for other attributes. */
  private static long id(byte[] mad) {
    return (long) Mad.ATTRIBUTE_ID.get(mad) << 32
        | Integer.toUnsignedLong(Mad.TRANSACTION_ID.get(mad));
  }

  /** The port below stays its owner's to close. */
  @Override
  public void close() {}
}
