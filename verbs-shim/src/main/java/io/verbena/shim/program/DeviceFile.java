package io.verbena.shim.program;

/** An open file of /dev/infiniband. It ends when the last process that has it closes it. */
public interface DeviceFile {
  /** Runs what the program wrote. It may throw {@link Refused}. */
  LibraryReply execute(LibraryRequest request);

  PendingExplanations notes();

  void close();

  /** How many rdma_cm IDs the program has yet to destroy here. */
  default int unfreedIdentifiers() {
    return 0;
  }
}
