package io.verbena.cm;

import static io.verbena.cm.SaRequest.inMad;

import io.verbena.link.IbPort;
import io.verbena.mad.AssembledMad;
import io.verbena.mad.MadService;
import io.verbena.mad.MadTransaction;
import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.SaFields;
import io.verbena.packet.mad.SaFields.McMemberRecord;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.AsyncEvent;
import io.verbena.verbs.Gid;
import io.verbena.verbs.Port;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * An InfiniBand port's multicast groups. The SA knows only ports, so the first member's join is
 * sent to it, and the last one's leave. Used inside the engine.
 */
public final class SaMulticastClient {
  private static final MadTransaction.RetryPolicy RETRY_POLICY =
      new MadTransaction.RetryPolicy(TimeUnit.MILLISECONDS.toNanos(250), 40);

  /** One user of a group. */
  public interface Member {
    void joined(AddressVector path);

    /** The join failed, or the membership has ended. */
    void failed(String why);
  }

  /** What a group is made with, if it does not exist yet, and has to have if it does. */
  public record JoinRequest(Gid mgid, int pkey, int qkey, int trafficClass) {}

  /**
   * A group has one request under way at most, so that a repeated leave cannot undo a later join.
   */
  private final class Group {
    final Set<Member> members = new LinkedHashSet<>();
    final JoinRequest wanted;
    @Nullable AddressVector path;
    boolean requestPending;

    Group(JoinRequest wanted) {
      this.wanted = wanted;
    }

    void advance() {
      if (requestPending) {
        return;
      }
      if (port.state() != Port.State.ACTIVE || port.smLid() == 0) {
        path = null;
        groups.remove(wanted.mgid);
        fail(port.explainInactive());
      } else if (path == null && members.isEmpty()) {
        groups.remove(wanted.mgid);
      } else if (path == null) {
        ask(Mad.METHOD_SET, this::onJoinAnswer);
      } else if (members.isEmpty()) {
        path = null;
        ask(SaFields.METHOD_DELETE, _ -> {});
      }
    }

    private void ask(int method, Consumer<@Nullable AssembledMad> onAnswer) {
      requestPending = true;
      SaRequest request = request(method, wanted);
      request.send(
          mads,
          port,
          RETRY_POLICY,
          answer -> {
            onAnswer.accept(answer);
            requestPending = false;
            advance();
          });
    }

    private void onJoinAnswer(@Nullable AssembledMad answer) {
      if (answer == null) {
        fail(
            "The SA at LID %d did not answer the join of %s. Is the subnet manager running?"
                .formatted(port.smLid(), wanted.mgid));
      } else if (answer.header().get(Mad.STATUS) != 0) {
        fail(
            "The SA refused the join of %s (status 0x%04x). Does the group exist with another Q_Key, traffic class or MTU?"
                .formatted(wanted.mgid, answer.header().get(Mad.STATUS)));
      } else {
        AddressVector found = pathIn(answer.header());
        path = found;
        List.copyOf(members).forEach(member -> member.joined(found));
      }
    }

    void fail(String why) {
      List<Member> former = List.copyOf(members);
      members.clear();
      former.forEach(member -> member.failed(why));
    }
  }

  private final MadService mads;
  private final IbPort port;
  private final Map<Gid, Group> groups = new HashMap<>();

  public SaMulticastClient(MadService mads, IbPort port) {
    this.mads = mads;
    this.port = port;
    port.watch(this::onPortEvent);
  }

  /** Joins a group, and may call the member before it returns. Running the result leaves. */
  public Runnable join(JoinRequest wanted, Member member) {
    Group group = groups.computeIfAbsent(wanted.mgid, _ -> new Group(wanted));
    group.members.add(member);
    if (group.path != null) {
      member.joined(group.path);
    }
    group.advance();
    return () -> {
      if (group.members.remove(member)) {
        group.advance();
      }
    };
  }

  /** As on Linux, members have to join again after whatever may have made the SA forget them. */
  private void onPortEvent(AsyncEvent.Type type, String explanation) {
    switch (type) {
      case PORT_ERROR, LID_CHANGE, CLIENT_REREGISTER -> {
        for (Group group : List.copyOf(groups.values())) {
          group.fail(explanation + " Join its groups again.");
          group.advance();
        }
      }
      default -> {}
    }
  }

  private SaRequest request(int method, JoinRequest wanted) {
    return new SaRequest(method, McMemberRecord.LAYOUT.attributeId())
        .with(McMemberRecord.MGID, wanted.mgid)
        .with(McMemberRecord.PORT_GID, port.setup().gids().getFirst())
        .with(McMemberRecord.JOIN_STATE, McMemberRecord.FULL_MEMBER)
        .with(McMemberRecord.PKEY, wanted.pkey)
        .with(McMemberRecord.QKEY, wanted.qkey)
        .with(McMemberRecord.TCLASS, wanted.trafficClass)
        .with(McMemberRecord.SL, 0)
        .with(McMemberRecord.FLOW_LABEL, 0);
  }

  private static AddressVector pathIn(Mad answer) {
    return AddressVector.to(Gid.of(answer.getBytes(inMad(McMemberRecord.MGID))))
        .withSourceGidIndex(0)
        .withLid(answer.get(inMad(McMemberRecord.MLID)))
        .withServiceLevel(answer.get(inMad(McMemberRecord.SL)))
        .withTrafficClass(answer.get(inMad(McMemberRecord.TCLASS)))
        .withHopLimit(answer.get(inMad(McMemberRecord.HOP_LIMIT)));
  }
}
