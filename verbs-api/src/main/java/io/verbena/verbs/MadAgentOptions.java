package io.verbena.verbs;

import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Which management datagrams an agent sends and serves. The agent copies what it needs. */
public final class MadAgentOptions {
  private final int managementClass;
  private final int classVersion;
  private Set<Integer> methods = Set.of();
  private int oui;
  private int pkeyIndex;

  /**
   * An agent that only makes requests, until it is given {@link #methods}. The subnet management
   * classes, 0x01 and 0x81, travel on QP0 and all others on QP1.
   */
  public MadAgentOptions(int managementClass, int classVersion) {
    this.managementClass = Ranges.check("managementClass", managementClass, 1, 255);
    this.classVersion = Ranges.check("classVersion", classVersion, 0, 255);
  }

  public int managementClass() {
    return managementClass;
  }

  public int classVersion() {
    return classVersion;
  }

  /** The methods whose requests come to this agent. Each has one agent at most. */
  public MadAgentOptions methods(int first, int... more) {
    methods =
        IntStream.concat(IntStream.of(first), IntStream.of(more))
            .mapToObj(method -> Ranges.check("method", method, 1, 127))
            .collect(Collectors.toUnmodifiableSet());
    return this;
  }

  public Set<Integer> methods() {
    return methods;
  }

  /** The vendor's identifier, which classes 0x30 to 0x4F need. */
  public MadAgentOptions oui(int identifier) {
    oui = Ranges.check("oui", identifier, 1, 0xFFFFFF);
    return this;
  }

  public int oui() {
    return oui;
  }

  /** The entry of the port's P_Key table that requests carry; 0 by default. */
  public MadAgentOptions pkeyIndex(int index) {
    pkeyIndex = index;
    return this;
  }

  public int pkeyIndex() {
    return pkeyIndex;
  }
}
