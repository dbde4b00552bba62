package io.verbena.fabric.udp;

import io.verbena.control.ControlChannel;
import io.verbena.device.SoftDevice;
import io.verbena.fabric.control.AdapterAssignment;
import io.verbena.fabric.control.FabricRequests;
import io.verbena.fabric.control.FabricSockets;
import io.verbena.fabric.node.ChannelAdapter;
import io.verbena.link.AdapterDirectory;
import io.verbena.loop.ThreadParking;
import io.verbena.verbs.AsyncEvent;
import io.verbena.verbs.Device;
import io.verbena.verbs.DeviceOptions;
import io.verbena.verbs.Mtu;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/**
 * Opens an adapter of a running fabric in this process. The fabric moves its cable here, until it
 * closes.
 */
public final class InProcessAdapter {
  /** How long to wait for a subnet manager, which there need not be. */
  private static final Duration ACTIVATION = Duration.ofSeconds(10);

  private InProcessAdapter() {}

  public static SoftDevice open(String name, DeviceOptions options) throws IOException {
    ControlChannel channel = FabricSockets.holderOf(name);
    try {
      AdapterAssignment assignment =
          channel.request(FabricRequests.BORROW, name).next(AdapterAssignment.class);
      FabricLoop loop =
          new FabricLoop(
              new FabricLoop.Plan(
                  new InetSocketAddress(assignment.localAddress(), 0),
                  assignment.fingerprint(),
                  Mtu.ofBytes(assignment.mtuBytes()),
                  new AdapterDirectory(assignment.adapters()),
                  options),
              warning ->
                  System.getLogger(Device.class.getName())
                      .log(System.Logger.Level.WARNING, warning));
      ChannelAdapter adapter =
          loop.add(context -> new ChannelAdapter(context, assignment.identity()));
      adapter.onClose(
          () -> {
            loop.close();
            channel.close();
          });
      loop.failure().thenAccept(adapter::fail);
      CountDownLatch active = new CountDownLatch(1);
      loop.run(
          () -> {
            adapter
                .port()
                .watch(
                    (type, _) -> {
                      if (type == AsyncEvent.Type.PORT_ACTIVE) {
                        active.countDown();
                      }
                    });
            loop.cables().connect(adapter.link(), assignment.cable());
          });
      return settled(adapter.device(), active);
    } catch (IOException | RuntimeException e) {
      channel.close();
      throw e;
    }
  }

  /** The events of coming up are no news to the program. */
  private static SoftDevice settled(SoftDevice device, CountDownLatch active) throws IOException {
    try {
      boolean up = active.await(ACTIVATION.toNanos(), TimeUnit.NANOSECONDS);
      while (up && device.nextEvent(Duration.ZERO).isPresent()) {}
      return device;
    } catch (InterruptedException e) {
      device.close();
      throw ThreadParking.interrupted("waiting for the subnet manager");
    }
  }
}
