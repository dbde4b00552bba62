package io.verbena.interop.topology;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.interop.testbed.InSandbox;
import io.verbena.interop.testbed.RunningProgram;
import io.verbena.interop.testbed.Sandbox;
import io.verbena.interop.testbed.SandboxHost;
import io.verbena.interop.testbed.ScriptedPeer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** JVMs, C programs and a second user on one host, with one address and one UDP port 4791. */
@InSandbox
class SharedHostTest {
  private static final String HERE = "10.47.1.1";
  private static final String FAR = "10.47.1.2";
  private static final String CONFINED =
      "work among themselves, but no other host can connect to them";

  /** A peer keeps one connection for each port, so new ones go to the second of these. */
  private static final int FAR_PORT = 7000;

  private static final int FAR_PORT_FOR_NEW = 7001;

  /** One of the first user's programs, and the port on which it listens. */
  private record Member(ScriptedPeer peer, int port) {}

  private final List<Member> members = new ArrayList<>();
  private int nextPort = 7100;
  private SandboxHost host;
  private SandboxHost secondUser;
  private ScriptedPeer far;

  @BeforeEach
  void makeHosts(Sandbox sandbox) {
    Cabling both = Cabling.in(sandbox);
    both.cable("eth0", 1);
    host = both.a();
    secondUser = host.asAnotherUser();
    far = both.b().startJava();
    far.order("listen", FAR_PORT);
    far.order("listen", FAR_PORT_FOR_NEW);
  }

  /** Has a program connect to the far host, and accept from it. */
  private Member join(ScriptedPeer peer) {
    Member member = new Member(peer, nextPort++);
    peer.order("listen", member.port);
    peer.reach(FAR, FAR_PORT);
    far.reach(HERE, member.port);
    assertThat(peer.errors()).isEmpty();
    members.add(member);
    return member;
  }

  /** Signals a process while the members' connections are busy. Those and new ones must work. */
  private void signal(String signal, long pid) {
    members.forEach(member -> far.order("repeat", member.port));
    host.configure("kill -%s %d".formatted(signal, pid));
    for (Member member : members) {
      far.order("check", member.port);
    }
    for (Member member : members) {
      member.peer.order("check", FAR_PORT);
      member.peer.reach(FAR, FAR_PORT_FOR_NEW);
      far.reach(HERE, member.port);
    }
  }

  /** Stops a member, starts another meanwhile, and then kills the first. */
  private Member replace(Member victim, Supplier<ScriptedPeer> start) {
    members.remove(victim);
    signal("STOP", victim.peer.pid());
    Member successor = join(start.get());
    signal("KILL", victim.peer.pid());
    return successor;
  }

  @Test
  void noProgramsEndOrStopHarmsAnother() {
    Member firstJvm = join(host.startJava());
    Member firstC = join(host.startC());
    Member secondJvm = join(host.startJava());
    Member secondC = join(host.startC());
    ScriptedPeer othersC = secondUser.startC();
    ScriptedPeer othersJvm = secondUser.startJava();
    othersC.order("listen", firstC.port);
    othersJvm.reach(HERE, firstC.port);

    replace(firstJvm, host::startJava);
    List<Member> programsInC =
        List.of(replace(firstC, host::startC), replace(secondC, host::startC));
    replace(secondJvm, host::startJava);

    // The daemon is its own programs' device, so they are lost with it.
    members.removeAll(programsInC);
    long daemon = host.daemon();
    signal("STOP", daemon);
    signal("KILL", daemon);
    join(host.startC());

    othersJvm.order("check", firstC.port);
    for (long pid : List.of(othersJvm.pid(), othersC.pid(), secondUser.daemon())) {
      signal("KILL", pid);
    }
  }

  @Test
  void programsOfOneUserReachEachOtherAndShareOneSpaceOfPorts() {
    List.of(host.startC(), host.startJava(), host.startC(), host.startJava()).forEach(this::join);
    for (Member caller : members) {
      for (Member called : members) {
        assertThat(caller.peer.ask("listen", called.port)).isEqualTo("in use");
        caller.peer.reach(HERE, called.port);
      }
    }

    Member jvm = members.removeLast();
    signal("KILL", jvm.peer.pid());
    ScriptedPeer heir = members.getFirst().peer;
    RunningProgram.patiently().until(() -> heir.ask("listen", jvm.port).equals("ok"));
    far.reach(HERE, jvm.port);
  }

  @Test
  void aSecondUsersProgramsWorkAmongThemselvesWhileTheDaemonIsInUse() {
    Member first = join(host.startC());
    List<ScriptedPeer> others =
        List.of(secondUser.startC(), secondUser.startJava(), secondUser.startC());
    for (int called = 0; called < others.size(); called++) {
      others.get(called).order("listen", first.port + called);
      for (ScriptedPeer caller : others) {
        caller.reach(HERE, first.port + called);
      }
    }
    assertThat(others).allSatisfy(other -> assertThat(other.errors()).contains(CONFINED));
    first.peer.order("check", FAR_PORT);
    far.reach(HERE, first.port);
  }

  @Test
  void anIdleDaemonGivesThePortToAnotherUser() {
    join(host.startC()).peer.finish();
    join(secondUser.startC()).peer.finish();
    join(host.startJava());
    assertThat(secondUser.startC().errors()).contains(CONFINED);
  }
}
