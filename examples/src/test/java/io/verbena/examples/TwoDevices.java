package io.verbena.examples;

import io.verbena.verbs.Device;
import io.verbena.verbs.DeviceOptions;
import java.io.IOException;
import java.net.InetAddress;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** A server's device and a client's, on loopback. */
abstract class TwoDevices {
  Device server;
  Device client;
  InetAddress host;
  final ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor();

  @BeforeEach
  void open() throws IOException {
    server = Device.open(new DeviceOptions().loopback());
    client = Device.open(new DeviceOptions().loopback());
    host = server.port().gids().getFirst().address();
  }

  @AfterEach
  void close() {
    client.close();
    server.close();
    threads.close();
  }
}
