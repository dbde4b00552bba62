package io.verbena.sim;

import io.verbena.device.SoftDevice;
import io.verbena.link.LocalAddress;
import io.verbena.link.LocalPort;
import io.verbena.link.PortShare;
import io.verbena.link.RocePort;
import io.verbena.link.RouteTable;
import io.verbena.verbs.Device;
import io.verbena.verbs.DeviceOptions;
import io.verbena.verbs.IoMode;
import io.verbena.verbs.Mtu;
import io.verbena.wait.ThreadScheduler;
import java.net.InetAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.BooleanSupplier;

/**
 * Devices on a simulated network. They are the real engine behind the usual {@link Device}, with no
 * sockets and no clock: time passes only while the program blocks, or polls an empty queue.
 *
 * <pre>{@code
 * try (var network = new SimulatedNetwork(seed)) {
 *   Device server = network.addDevice();
 *   Device client = network.addDevice();
 *   network.setFaults(new Faults().loss(0.05));
 *   network.fork(() -> serve(server));
 *   use(client);
 * }
 * }</pre>
 *
 * <p>Use it from the thread that made it and from tasks started by {@link #fork}. They take turns,
 * so the same seed always gives the same history. They must block only in Verbena's calls.
 */
public final class SimulatedNetwork implements AutoCloseable {
  /** A part of the program that runs beside the rest. */
  public interface Task {
    void run() throws Exception;
  }

  private final long seed;
  private final SplittableRandom random;
  private final SimulatedLink link;
  private final CooperativeThreads threads;
  private final List<Device> devices = new ArrayList<>();

  public SimulatedNetwork(long seed) {
    this.seed = seed;
    this.random = new SplittableRandom(seed);
    this.link = new SimulatedLink(random.split());
    this.threads = new CooperativeThreads(link, seed);
  }

  /** Adds a device at 192.0.2.1, 192.0.2.2 and so on, whose active MTU is 1024. */
  public Device addDevice() {
    if (devices.size() >= 254) {
      throw new IllegalStateException("192.0.2.0/24 is full: give further devices an address.");
    }
    return addDevice(InetAddress.ofLiteral("192.0.2." + (devices.size() + 1)), Mtu.MTU_1024);
  }

  /** Adds a device at any address. Nothing is ever sent to the real one. */
  public Device addDevice(InetAddress address, Mtu activeMtu) {
    return addDevice(new DeviceOptions().address(address), activeMtu);
  }

  /**
   * Adds a device with the one address, the P_Key table and the protocol choices of some options.
   */
  public Device addDevice(DeviceOptions options, Mtu activeMtu) {
    if (options.addresses().size() != 1) {
      throw new IllegalArgumentException(
          "A simulated device has one address, not " + options.addresses() + ".");
    }
    if (options.eventLoops() != 1) {
      throw new IllegalArgumentException(
          "A simulated device has one event loop, not " + options.eventLoops() + ".");
    }
    InetAddress address = options.addresses().getFirst();
    LocalAddress entry =
        new LocalAddress(address, "sim0", activeMtu.bytes() + LocalAddress.HEADROOM);
    LocalPort port =
        new RocePort(
            List.of(entry),
            new RocePort.Settings(
                options.pkeys(),
                DeviceOptions.ROCE_V2_PORT,
                IoMode.SIMULATED,
                true,
                8 << 20,
                true,
                false),
            RouteTable.DIRECT,
            PortShare.NONE);
    SimulatedDriver driver = new SimulatedDriver(entry.gid(), link, threads);
    link.attach(driver);
    Device device = new SoftDevice(port, List.of(driver), random.split(), options);
    devices.add(device);
    return device;
  }

  /** Sets what happens to the packets that are sent from now on. */
  public void setFaults(Faults faults) {
    link.faults = faults.copy();
  }

  /** Drops all that two devices send each other, until {@link #heal}. */
  public void partition(Device a, Device b) {
    link.partition(a.port().gids().getFirst().gid(), b.port().gids().getFirst().gid());
  }

  /** Stops a device for a time, as SIGSTOP or a long collection would. */
  public void pause(Device device, Duration time) {
    link.pause(device.port().gids().getFirst().gid(), ThreadScheduler.nanos(time));
  }

  /** Ends every partition and every fault. The delay and the bottleneck stay. */
  public void heal() {
    link.heal();
  }

  /** Starts a task. If it throws, so does the next wait of the thread that made the network. */
  public void fork(Task task) {
    threads.fork(task);
  }

  /** Waits until every forked task has ended. */
  public void join() throws InterruptedException {
    threads.await(threads::allEnded, ThreadScheduler.FOR_EVER);
  }

  /** Lets virtual time pass. */
  public void sleep(Duration time) throws InterruptedException {
    threads.await(() -> false, ThreadScheduler.nanos(time));
  }

  /** Lets time pass until a condition, which must not block or poll, holds. False on timeout. */
  public boolean runUntil(BooleanSupplier condition, Duration timeout) throws InterruptedException {
    return threads.await(condition, ThreadScheduler.nanos(timeout));
  }

  /** The virtual time since the network was made. */
  public Duration now() {
    return Duration.ofNanos(link.now());
  }

  SimulatedLink link() {
    return link;
  }

  /** Interrupts the tasks that still run, and closes every device. */
  @Override
  public void close() {
    try {
      threads.interruptAll();
    } finally {
      devices.forEach(Device::close);
    }
  }

  @Override
  public String toString() {
    return "SimulatedNetwork(seed " + seed + ") at " + now();
  }
}
