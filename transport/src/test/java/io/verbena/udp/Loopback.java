package io.verbena.udp;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.netty.channel.uring.IoUring;
import io.verbena.loop.IoModeSelector;
import io.verbena.testing.End;
import io.verbena.verbs.ConnectOptions;
import io.verbena.verbs.Connection;
import io.verbena.verbs.Device;
import io.verbena.verbs.DeviceOptions;
import io.verbena.verbs.IoMode;
import io.verbena.verbs.Listener;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;

/** A test with devices on real loopback sockets, which it closes. */
abstract class Loopback {
  private final List<Device> devices = new ArrayList<>();

  static Stream<IoMode> modes() {
    return Stream.of(IoMode.EPOLL, IoMode.IO_URING, IoMode.NIO);
  }

  @AfterEach
  void closeDevices() {
    devices.forEach(Device::close);
  }

  Device open(DeviceOptions options) throws IOException {
    IoMode io = options.io().orElse(IoMode.NIO);
    assumeTrue(io == IoMode.NIO || IoModeSelector.isSupportedLinux());
    assumeTrue(io != IoMode.IO_URING || IoUring.isAvailable());
    devices.add(Device.open(options));
    return devices.getLast();
  }

  Device open(IoMode io) throws IOException {
    return open(anyPort(io));
  }

  static DeviceOptions anyPort(IoMode io) {
    return new DeviceOptions().loopback().udpPort(0).io(io);
  }

  static Connection connect(Device from, Device to, Listener listener) throws IOException {
    return from.connect(
        End.addressOf(to, listener.port()), new ConnectOptions().udpPort(to.port().udpPort()));
  }
}
