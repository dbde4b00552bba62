package io.verbena.interop.testbed;

/** Where Debian's RDMA programs find a device rxe0: the guest, or a host with Verbena. */
public interface RdmaMachine {
  String address();

  /** Starts a command of words between spaces, with no shell. */
  RunningProgram start(String command);

  boolean listensOnTcp(int port);
}
