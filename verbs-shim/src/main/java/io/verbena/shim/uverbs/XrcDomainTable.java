package io.verbena.shim.uverbs;

import static io.verbena.linux.Errno.EAGAIN;
import static io.verbena.linux.Errno.EINVAL;

import io.verbena.device.DeviceLoop;
import io.verbena.device.SoftXrcDomain;
import io.verbena.linux.ErrnoException;
import io.verbena.shim.adapter.ServedAdapter;
import io.verbena.shim.program.HeldFile;
import io.verbena.shim.program.UserQuota;
import java.util.HashMap;
import java.util.Map;

/**
 * A daemon's XRC domains. The processes of one user share a domain by opening it on the same file.
 */
public final class XrcDomainTable {
  /** What a shared domain is found by. The quota stands for its user. */
  record Name(ServedAdapter adapter, UserQuota user, Object file) {}

  /** A domain, for as long as any process has it open. */
  static final class Domain {
    final SoftXrcDomain verbs;
    final Map<Integer, XrcReceiver> receivers = new HashMap<>();
    private Runnable forget = () -> {};
    private int handles = 1;

    /** The event loop of the first process to open it. */
    private final DeviceLoop loop;

    private Domain(ServedAdapter adapter, DeviceLoop loop) {
      this.loop = loop;
      verbs = adapter.device().openXrcDomain();
    }

    void close() {
      if (--handles == 0) {
        verbs.close();
        forget.run();
      }
    }
  }

  private final Map<Name, Domain> named = new HashMap<>();

  Domain openPrivate(ServedAdapter adapter, DeviceLoop loop) {
    return new Domain(adapter, loop);
  }

  /** Opens the domain of a file, as open() would the file. */
  Domain open(Name name, DeviceLoop loop, int descriptor, boolean create, boolean exclusive) {
    Domain known = named.get(name);
    if (known != null) {
      if (exclusive) {
        throw new ErrnoException(EINVAL, "The file has an XRC domain already. Leave out O_EXCL.");
      }
      // One receiver delivers to the queues of every process.
      loop.tieTo(known.loop);
      known.handles++;
      return known;
    }
    if (!create) {
      throw new ErrnoException(EAGAIN, "The file has no XRC domain yet. Add O_CREAT.");
    }
    Domain made = new Domain(name.adapter, loop);
    HeldFile file;
    try {
      // A deleted file's number could otherwise go to an unrelated one.
      file = new HeldFile(descriptor, name.user);
    } catch (ErrnoException e) {
      made.close();
      throw e;
    }
    named.put(name, made);
    made.forget =
        () -> {
          named.remove(name);
          file.close(name.adapter.device().conductor());
        };
    return made;
  }
}
