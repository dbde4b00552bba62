package io.verbena.ud;

import static java.util.Objects.requireNonNull;

import io.verbena.engine.EngineCounters;
import io.verbena.engine.PacketTarget;
import io.verbena.link.InboundPacket;
import io.verbena.qp.QpContext;
import io.verbena.resource.DeviceLimits;
import io.verbena.spi.VerbsErrors;
import io.verbena.verbs.Counter;
import io.verbena.verbs.Gid;
import io.verbena.verbs.Limit;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;

/** Owns queue pair number 0xFFFFFF, and gives each member of a packet's group one copy. */
public final class MulticastGroups implements PacketTarget {
  /** A group on the interface of one of the device's addresses. */
  public record Group(Gid address, int gidIndex) {}

  private final EngineCounters counters;

  /** A queue pair, and what runs an action inside its loop. */
  private record Member(QpContext qp, Executor loop) {}

  private final Map<Group, List<Member>> members = new LinkedHashMap<>();

  /** That of the last packet, which saves making a key for the next. */
  private Group latest = new Group(Gid.ZERO, 0);

  public MulticastGroups(EngineCounters counters) {
    this.counters = counters;
  }

  @Override
  public void receive(InboundPacket inbound) {
    int gidIndex = inbound.sourceLid() == 0 ? inbound.gidIndex() : 0;
    if (latest.gidIndex != gidIndex || !latest.address.equals(inbound.destination())) {
      latest = new Group(inbound.destination(), gidIndex);
    }
    List<Member> group = members.get(latest);
    if (group == null) {
      counters.increment(Counter.DROPPED_UNKNOWN_QP);
      return;
    }
    for (int index = 0; index < group.size(); index++) {
      Member member = group.get(index);
      member.loop.execute(() -> member.qp.receiver().receive(inbound));
    }
  }

  /** Adds a member, once. For a group's first, {@code join} runs, and may refuse. */
  public void attach(Group group, QpContext qp, Executor loop, Runnable join) {
    Member member = new Member(qp, loop);
    List<Member> present = members.get(group);
    if (present == null) {
      checkRoom(members.size(), Limit.MULTICAST_GROUPS, "groups on the device");
      join.run();
      members.put(group, new ArrayList<>(List.of(member)));
    } else if (!groupHas(present, qp)) {
      checkRoom(present.size(), Limit.MULTICAST_GROUP_MEMBERS, "queue pairs in one group");
      present.add(member);
    }
  }

  private static boolean groupHas(List<Member> group, QpContext qp) {
    return group.stream().anyMatch(member -> member.qp.equals(qp));
  }

  private static void checkRoom(int used, Limit limit, String what) {
    if (used >= DeviceLimits.of(limit)) {
      throw VerbsErrors.exhausted(
          "The limit of " + used + " multicast " + what + " is reached. Detach one first.");
    }
  }

  /** Removes a member. After a group's last, {@code leave} runs. */
  public void detach(Group group, QpContext qp, Runnable leave) {
    List<Member> present = members.get(group);
    if (present == null || !present.removeIf(member -> member.qp.equals(qp))) {
      throw VerbsErrors.invalid(
          qp + " is not attached to group " + group.address().toAddress().getHostAddress() + ".");
    }
    if (present.isEmpty()) {
      members.remove(group);
      leave.run();
    }
  }

  public List<Group> groupsOf(QpContext qp) {
    return members.keySet().stream()
        .filter(group -> groupHas(requireNonNull(members.get(group)), qp))
        .toList();
  }
}
