package io.verbena.shim.abi;

import io.verbena.linux.Struct;

/** From the library's {@code commands.h}: the commands for verbs that Linux has no write() for. */
public final class ShimAbi {
  public static final int ALLOC_TD = 200;
  public static final int DEALLOC_TD = 201;
  public static final int ALLOC_PARENT_DOMAIN = 202;
  public static final int ADVISE_MR = 203;
  public static final int STAMP_CQ = 204;
  public static final int DEVX = 205;

  /**
   * As {@code max_recv_wr}, this says that a queue pair is an XRC sender, though the provider took
   * it for RC.
   */
  public static final int XRC_SEND_AS_RC = 0x5852_4353;

  /** The {@code send_flags} of an XRC request have its shared queue's number from this bit up. */
  public static final int SRQ_NUMBER_SHIFT = 8;

  /** Stands for no handle. */
  public static final int NO_HANDLE = -1;

  public static final Struct HANDLE_COMMAND =
      new Struct("handle_command").u64("response").u32("handle reserved");
  public static final Struct HANDLE_RESP = new Struct("handle_resp").u32("handle");
  public static final Struct PARENT_COMMAND =
      new Struct("parent_command").u64("response").u32("pd_handle td_handle");
  public static final Struct ADVISE_COMMAND =
      new Struct("advise_command").u64("response addr").u32("length lkey pd_handle advice");
  public static final Struct ADVISE_RESP = new Struct("advise_resp").u64("start");

  /**
   * The start of a firmware command follows it. {@code creates} says that it is to make an object.
   */
  public static final Struct DEVX_COMMAND =
      new Struct("devx_command").u64("response").u16("in_length out_length").u32("creates");

  /** A slot of a completion ring, which has room to spare behind the completion. */
  public static final Struct STAMPED_COMPLETION =
      new Struct("stamped_completion").skip(48).u64("monotonic wallclock");

  private ShimAbi() {}
}
