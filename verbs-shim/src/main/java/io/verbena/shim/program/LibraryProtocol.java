package io.verbena.shim.program;

import io.verbena.linux.Libc;

/** What the library and the daemon say to each other. The library's half is {@code protocol.h}. */
public final class LibraryProtocol {
  public static final int VERSION = 6;

  // The kinds of request. The first three keep their numbers in every version.
  public static final int PROGRAM = 1;
  public static final int STATUS = 2;
  public static final int STOP = 3;
  public static final int UVERBS = 4;
  public static final int RDMA_CM = 5;
  public static final int COMMAND = 6;
  public static final int NOTES = 7;
  public static final int REFRESH = 8;
  public static final int WAKE = 9;
  public static final int UMAD = 10;
  public static final int ISSM = 11;
  public static final int LOCATE = 12;
  public static final int CONNECT = 13;
  public static final int PROTECT = 14;
  public static final int NETLINK = 15;
  public static final int STRICT = 16;
  public static final int POLLED = 17;
  public static final int VERDICT = 18;
  public static final int FAULT = 19;
  public static final int EXTENDED_CQ = 20;

  // The first byte of a message to `verbena run --strict`.
  public static final char REPORT_FINDING = 'F';
  public static final char REPORT_LEAK = 'L';
  public static final char REPORT_TRAFFIC = 'T';

  // The system calls on a umad file, other than ioctls.
  public static final int CALL_READ = 0;
  public static final int CALL_WRITE = 1;

  public static final int REQUEST_HEADER = 16;
  public static final int REPLY_HEADER = 24;
  public static final int MAX_REPLY = 4096;
  public static final int ROOT_BYTES = 256;
  public static final int LOCATION_BYTES = 36;

  // The control page.
  public static final int MAX_HANDLES = 1 << 16;
  public static final int SUMMARY_AT = 0;
  public static final int ASLEEP_AT = 64;
  public static final int NOTES_AT = 68;
  public static final int CHECKED_AT = 72;
  public static final int PROGRESS_AT = 128;
  public static final int NAPPING_AT = 132;
  public static final int CROWDED_AT = 136;
  public static final int DOORBELLS_AT = 4096;
  public static final int MAY_SEND_AT = DOORBELLS_AT + MAX_HANDLES / 8;
  public static final int ARMED_AT = MAY_SEND_AT + MAX_HANDLES;
  public static final int CONTROL_BYTES = ARMED_AT + MAX_HANDLES;
  public static final int ARMED_SOLICITED = 1;
  public static final int ARMED_ANY = 2;
  public static final int MISSED_SOLICITED = 4;
  public static final int MISSED_ANY = 8;
  public static final int POLLED_EMPTY = 16;
  public static final int MAY_ARM = 32;

  // The unmap log. An entry has its state, start, end and count of regions, 8 bytes each.
  public static final int MAX_UNMAPPINGS = 256;
  public static final int UNMAPPING_BEGUN = 1;
  public static final int UNMAPPING_DONE = 2;
  public static final int UNMAPPING_REPORTED = 3;
  public static final int UNMAPPING_PHASES = 4;
  public static final int TICKETS_IN_LOG = 0;
  public static final int COPIES_IN_LOG = 64;
  public static final int CONSUMED_IN_LOG = 128;
  public static final int REGISTERED_IN_LOG = 136;
  public static final int LIVE_IN_LOG = 144;
  public static final int ENTRIES_IN_LOG = 192;
  public static final int LOG_BYTES = ENTRIES_IN_LOG + MAX_UNMAPPINGS * 32;

  /** The abstract name of the system service. */
  public static final String SERVICE_SOCKET = "verbena/system";

  private LibraryProtocol() {}

  /** An abstract name belongs to a network namespace, as the UDP port does, and cannot go stale. */
  public static String socketName() {
    return "verbena/" + Integer.toUnsignedString(Libc.user());
  }

  /** That of a fabric's adapter. */
  public static String socketName(String node) {
    return socketName() + "/" + node;
  }
}
