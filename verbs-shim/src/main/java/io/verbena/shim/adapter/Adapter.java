package io.verbena.shim.adapter;

import io.verbena.device.Host;
import io.verbena.device.Quota;
import io.verbena.shim.os.Watcher;
import io.verbena.shim.ring.CopyBudget;
import io.verbena.verbs.Counter;
import io.verbena.verbs.Limit;
import java.util.EnumMap;
import java.util.Map;

/** The one device, and what all its files share. */
public final class Adapter {
  public static final String NAME = "rxe0";
  public static final int MAX_ADDRESS_HANDLES = 1 << 20;

  /** Each takes address space, and a JVM that has none left crashes. */
  public static final int MAX_OPEN_FILES = 4096;

  private final Host host;
  private final Attachment attachment;
  private final GidTable gids;
  private final Watcher watcher = new Watcher();
  private final Map<Limit, Quota> quotas = new EnumMap<>(Limit.class);
  private final Quota addressHandles = new Quota("address handles", MAX_ADDRESS_HANDLES);
  private final Quota openFiles = new Quota("contexts", MAX_OPEN_FILES);
  private final CopyBudget copies = new CopyBudget(Runtime.getRuntime().maxMemory() / 2);

  public Adapter(Host host, Attachment attachment) {
    this.host = host;
    this.attachment = attachment;
    this.gids = new GidTable(attachment);
  }

  public Host host() {
    return host;
  }

  public Attachment attachment() {
    return attachment;
  }

  public GidTable gids() {
    return gids;
  }

  public Watcher watcher() {
    return watcher;
  }

  public Quota quota(Limit limit) {
    return quotas.computeIfAbsent(limit, Quota::new);
  }

  public Quota addressHandles() {
    return addressHandles;
  }

  public Quota openFiles() {
    return openFiles;
  }

  public CopyBudget copies() {
    return copies;
  }

  public long counter(Counter counter) {
    return host.device().counter(counter);
  }
}
