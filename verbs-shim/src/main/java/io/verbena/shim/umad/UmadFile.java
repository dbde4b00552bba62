package io.verbena.shim.umad;

import static io.verbena.linux.Errno.EAGAIN;
import static io.verbena.linux.Errno.EFAULT;
import static io.verbena.linux.Errno.EINVAL;
import static io.verbena.linux.Errno.ENOMEM;
import static io.verbena.linux.Errno.ENOSPC;
import static io.verbena.linux.Errno.ENOTTY;
import static io.verbena.linux.Errno.ETIMEDOUT;

import io.verbena.linux.ErrnoException;
import io.verbena.linux.Struct;
import io.verbena.linux.StructValue;
import io.verbena.linux.UmadAbi;
import io.verbena.mad.MadService;
import io.verbena.mad.RawMadAgent;
import io.verbena.memory.Memory;
import io.verbena.resource.DeviceLimits;
import io.verbena.resource.Quota;
import io.verbena.shim.os.VerbsErrno;
import io.verbena.shim.program.DeviceFile;
import io.verbena.shim.program.HandleTable;
import io.verbena.shim.program.HeapBudget;
import io.verbena.shim.program.LibraryProtocol;
import io.verbena.shim.program.LibraryReply;
import io.verbena.shim.program.LibraryRequest;
import io.verbena.shim.program.PendingExplanations;
import io.verbena.shim.program.PollReadiness;
import io.verbena.shim.program.ProcessMemory;
import io.verbena.verbs.Limit;
import io.verbena.verbs.VerbsException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** An open umad file: its agents, and the MADs that wait to be read. */
public final class UmadFile implements DeviceFile {
  private static final int MAX_AGENTS = 32;
  private static final int MAD_BYTES = 256;
  private static final int MAD_HEADER_BYTES = 24;
  private static final int RMPP_HEADER_BYTES = 36;
  private static final long MOST_UNREAD_BYTES = 64 << 20;

  /** A message with its header in the newer form, of which the older form is a prefix. */
  @SuppressWarnings("ArrayRecordComponent")
  private record Unread(StructValue header, byte[] message) {}

  private final class Agent implements RawMadAgent.Listener {
    private final int id;

    Agent(int id) {
      this.id = id;
    }

    @Override
    public boolean received(byte[] message, RawMadAgent.Peer from) {
      boolean room = unreadBytes < MOST_UNREAD_BYTES;
      if (room) {
        add(UmadAddressCodec.describe(from).set("id", id), message);
      }
      return room;
    }

    @Override
    public void timedOut(byte[] request, RawMadAgent.Peer to) {
      add(
          UmadAddressCodec.describe(to).set("id", id).set("status", ETIMEDOUT),
          Arrays.copyOf(request, MAD_HEADER_BYTES));
    }
  }

  private final MadService service;
  private final PollReadiness readiness;
  private final PendingExplanations notes = new PendingExplanations(() -> {});
  private final HandleTable<RawMadAgent> agents;
  private final ArrayDeque<Unread> unread = new ArrayDeque<>();
  private long unreadBytes;
  private Struct header = UmadAbi.OLD_HEADER;
  private boolean used;

  private final HeapBudget.Account heap;

  public UmadFile(MadService service, PollReadiness readiness, HeapBudget.Account heap) {
    agents = new HandleTable<>("agent", new Quota("agents on one file", MAX_AGENTS), 1024);
    this.heap = heap;
    this.service = service;
    this.readiness = readiness;
  }

  /** Takes the library's {@code struct system_call}. */
  @Override
  public LibraryReply execute(LibraryRequest request) {
    int programsEnd = readiness.programsEnd(request);
    ByteBuffer data = request.data().order(ByteOrder.nativeOrder());
    if (data.limit() != 3 * Long.BYTES) {
      throw ErrnoException.quietly(EINVAL);
    }
    int operation = (int) data.getLong();
    long address = data.getLong();
    long length = data.getLong();
    ProcessMemory memory = request.program().memory();
    try {
      long result =
          switch (operation) {
            case LibraryProtocol.CALL_READ -> read(memory, address, length);
            case LibraryProtocol.CALL_WRITE -> write(memory, address, length);
            default -> control(operation, memory, address);
          };
      return LibraryReply.ofBytes(
          ByteBuffer.allocate(Long.BYTES).order(ByteOrder.nativeOrder()).putLong(result).array());
    } catch (Memory.Gone _) {
      throw new ErrnoException(EFAULT, "%s: The buffer cannot be reached.", verbOf(operation));
    } catch (VerbsException e) {
      throw VerbsErrno.of(e).in(verbOf(operation));
    } catch (ErrnoException e) {
      throw e.in(verbOf(operation));
    } finally {
      if (operation == LibraryProtocol.CALL_READ) {
        readiness.settle(programsEnd, !unread.isEmpty());
      }
    }
  }

  private static String verbOf(int operation) {
    return switch (operation) {
      case LibraryProtocol.CALL_READ -> "umad_recv";
      case LibraryProtocol.CALL_WRITE -> "umad_send";
      case UmadAbi.UNREGISTER_AGENT -> "umad_unregister";
      default -> "umad_register";
    };
  }

  private int control(int request, ProcessMemory memory, long address) {
    switch (request) {
      case UmadAbi.ENABLE_PKEY -> {
        if (used) {
          throw new ErrnoException(
              EINVAL, "P_Key indexes can be enabled only before the first agent.");
        }
        header = UmadAbi.HEADER;
      }
      case UmadAbi.REGISTER_AGENT -> {
        StructValue asked = fetch(UmadAbi.REG_REQ, memory, address);
        register(UmadAgentRequest.topicsOf(asked, asked.getBigEndian("oui")), memory, address);
      }
      case UmadAbi.REGISTER_AGENT2 -> {
        StructValue asked = fetch(UmadAbi.REG_REQ2, memory, address);
        if (asked.get("flags") != 0) {
          // The answer to a flag that is not supported is the flags that are.
          memory.store(address + UmadAbi.REG_REQ2.offsetOf("flags"), Integer.BYTES, 0);
          throw new ErrnoException(
              EINVAL, "The device does all RMPP itself. Leave out UMAD_USER_RMPP.");
        }
        header = used ? header : UmadAbi.HEADER;
        register(UmadAgentRequest.topicsOf(asked, asked.get("oui")), memory, address);
      }
      case UmadAbi.UNREGISTER_AGENT -> unregister(memory.load(address, Integer.BYTES));
      default -> throw ErrnoException.quietly(ENOTTY);
    }
    return 0;
  }

  private static StructValue fetch(Struct struct, ProcessMemory memory, long address) {
    return struct.read(ByteBuffer.wrap(memory.copyFrom(address, struct.size())), 0);
  }

  private void register(List<MadService.Topic> topics, ProcessMemory memory, long address) {
    agents.add(
        heap,
        id -> {
          memory.store(address, Integer.BYTES, id);
          return new RawMadAgent(service, topics, new Agent(id));
        });
    used = true;
  }

  private void unregister(long id) {
    agent(id).close();
    agents.remove(id);
  }

  /** Linux's umad, unlike its uverbs, gives EINVAL for a number that names nothing. */
  private RawMadAgent agent(long id) {
    RawMadAgent agent = agents.find(id);
    if (agent == null) {
      throw agents.foreign(id);
    }
    return agent;
  }

  private long write(ProcessMemory memory, long address, long length) {
    int least = header.size() + RMPP_HEADER_BYTES;
    long most = header.size() + MAD_BYTES + DeviceLimits.of(Limit.RMPP_TRANSFER_BYTES);
    if (length < least || length > most) {
      throw new ErrnoException(
          EINVAL, "It has %d bytes with its header: use from %d to %d.", length, least, most);
    }
    if (unreadBytes >= MOST_UNREAD_BYTES) {
      throw new ErrnoException(ENOMEM, "%d MADs are unread. Receive some first.", unread.size());
    }
    byte[] bytes = memory.copyFrom(address, (int) length);
    StructValue given = UmadAbi.HEADER.read(ByteBuffer.wrap(bytes, 0, header.size()), 0);
    agent(given.get("id"))
        .send(
            Arrays.copyOfRange(bytes, header.size(), bytes.length),
            UmadAddressCodec.read(given),
            TimeUnit.MILLISECONDS.toNanos(given.get("timeout_ms")),
            Math.max(0, given.getInt("retries")));
    return length;
  }

  private void add(StructValue described, byte[] message) {
    unread.add(new Unread(described, message));
    unreadBytes += weightOf(message);
    readiness.announce();
  }

  private static int weightOf(byte[] message) {
    return Math.max(MAD_BYTES, message.length);
  }

  /** A message that is longer than the buffer stays, and its start tells how long it is. */
  private long read(ProcessMemory memory, long address, long room) {
    Unread next = unread.peek();
    if (next == null && room >= header.size()) {
      throw ErrnoException.quietly(EAGAIN);
    }
    int first = header.size() + (next == null ? 0 : Math.min(next.message.length, MAD_BYTES));
    if (next == null || room < first) {
      throw new ErrnoException(EINVAL, "The buffer has %d bytes, and needs %d.", room, first);
    }
    int whole = header.size() + next.message.length;
    int length = room < whole ? first : whole;
    memory.copyTo(
        address,
        ByteBuffer.allocate(length)
            .put(next.header.set("length", whole).toBytes(), 0, header.size())
            .put(next.message, 0, length - header.size())
            .array());
    if (length < whole) {
      throw ErrnoException.quietly(ENOSPC);
    }
    unreadBytes -= weightOf(unread.remove().message);
    return whole;
  }

  @Override
  public PendingExplanations notes() {
    return notes;
  }

  @Override
  public void close() {
    agents.destroy(MAX_AGENTS, this::unregister);
  }
}
