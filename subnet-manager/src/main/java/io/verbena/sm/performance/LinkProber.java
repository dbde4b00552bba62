package io.verbena.sm.performance;

import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.SmpFields;
import io.verbena.sm.port.MadPeer;
import io.verbena.sm.port.MadSender;
import io.verbena.sm.port.PendingRequests;
import io.verbena.sm.port.TransactionIds;
import io.verbena.sm.settings.SmSetting;
import io.verbena.sm.settings.SmSettings;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/**
 * Sends SMPs over links apart from the sweeps, so that no sweep waits for a node that is known to
 * be silent, and a link that falls silent is found even if no sweep passes over it. What it finds
 * is only a hint, which a sweep confirms. One thread at a time may call it, and must call {@link
 * #advance} after anything else.
 */
public final class LinkProber {

  private static final int WINDOW = 16;

  /** A large subnet is probed less often, so that it costs no more SMPs than this. */
  private static final int CABLES_A_SECOND = 2_000;

  private static final int SILENT_INTERVAL = 1_000;

  /** A silent link must answer so many times in a row, or one that loses most SMPs would count. */
  private static final int ANSWERS_NEEDED = 3;

  /** How long a silent link is left alone after an answer that the sweep could not confirm. */
  private static final int PAUSE = 10_000;

  /** Links that are probed in turn. A new list goes on from the same place, so none is starved. */
  private final class Round {
    final PendingRequests requests;
    List<LinkProbe> probes = List.of();
    int next = Integer.MAX_VALUE;
    long start;
    int number;

    Round(MadSender sender) {
      requests = new PendingRequests(sender);
    }

    long advance(long now, long interval, Consumer<LinkProbe> send) {
      requests.expire(now);
      boolean idle = next >= probes.size() && requests.size() == 0;
      if (idle && now - start >= interval) {
        start = now;
        next = 0;
        number++;
      }
      while (next < probes.size() && requests.size() < WINDOW) {
        send.accept(probes.get(next++));
      }
      if (requests.size() > 0) {
        return requests.nextDeadline();
      }
      next = Integer.MAX_VALUE;
      return probes.isEmpty() || interval == Long.MAX_VALUE ? Long.MAX_VALUE : start + interval;
    }

    void send(
        LinkProbe probe, int attribute, long key, long now, PendingRequests.Callback callback) {
      byte[] smp = probe.route().then(probe.exit().port()).request(Mad.METHOD_GET, attribute, 0);
      Mad.TRANSACTION_ID.set(smp, Integer.toUnsignedLong(TransactionIds.PROBE.of(++lastId)));
      SmpFields.M_KEY.set(smp, key);
      requests.start(
          smp, MadPeer.DIRECTED, settings.get(SmSetting.TRANSACTION_TIMEOUT), now, callback);
    }
  }

  private final Round cables;
  private final Round silent;
  private final Consumer<CableEnd> changed;
  private final Map<CableEnd, Long> pausedUntil = new HashMap<>();
  private SmSettings settings = SmSettings.DEFAULTS;
  private int lastId;

  /** Makes a prober that tells {@code changed} of each link that is no longer as it was given. */
  public LinkProber(MadSender sender, Consumer<CableEnd> changed) {
    cables = new Round(sender);
    silent = new Round(sender);
    this.changed = changed;
  }

  /** Takes the links that are believed to work, and those that are believed to be silent. */
  public void watch(
      List<LinkProbe> working, List<LinkProbe> unanswered, SmSettings nextSettings, long now) {
    if (cables.probes.isEmpty()) {
      cables.start = now;
    }
    cables.probes = working;
    silent.probes = unanswered;
    settings = nextSettings;
    pausedUntil
        .keySet()
        .retainAll(unanswered.stream().map(LinkProbe::exit).collect(Collectors.toSet()));
  }

  public void receive(byte[] response, long now) {
    cables.requests.onResponse(response, MadPeer.DIRECTED, now);
    silent.requests.onResponse(response, MadPeer.DIRECTED, now);
  }

  /** Takes the port's word that a probe got no response, and saves waiting for one. */
  public void unanswered(byte[] request, long now) {
    cables.requests.onUnanswered(request, now);
    silent.requests.onUnanswered(request, now);
  }

  /** Sends what is due, and returns when to call again, or the largest long. */
  public long advance(long now) {
    long seconds = settings.get(SmSetting.SWEEP_INTERVAL);
    long interval =
        seconds == 0
            ? Long.MAX_VALUE
            : 1000 * Math.max(seconds, cables.probes.size() / CABLES_A_SECOND);
    return Math.min(
        cables.advance(
            now,
            interval,
            probe -> probeWorking(probe, settings.get(SmSetting.TRANSACTION_RETRIES), now)),
        silent.advance(now, SILENT_INTERVAL, probe -> probeSilent(probe, ANSWERS_NEEDED, now)));
  }

  private void probeWorking(LinkProbe probe, int retries, long now) {
    cables.send(
        probe,
        SmpFields.NODE_INFO,
        probe.keys().getFirst(),
        now,
        (response, then) -> {
          if (response == null && retries > 0) {
            probeWorking(probe, retries - 1, then);
          } else if (response == null) {
            changed.accept(probe.exit());
          }
        });
  }

  /** It asks for PortInfo, since the firmware of a hung host may still give its NodeInfo. */
  private void probeSilent(LinkProbe probe, int answersNeeded, long now) {
    if (now < pausedUntil.getOrDefault(probe.exit(), now)) {
      return;
    }
    long key = probe.keys().get(Math.floorMod(silent.number, probe.keys().size()));
    silent.send(
        probe,
        SmpFields.PORT_INFO,
        key,
        now,
        (response, then) -> {
          if (response != null && answersNeeded > 1) {
            probeSilent(probe, answersNeeded - 1, then);
          } else if (response != null) {
            pausedUntil.put(probe.exit(), then + PAUSE);
            changed.accept(probe.exit());
          }
        });
  }
}
