import io.verbena.verbs.Device;
import io.verbena.verbs.DeviceOptions;
import io.verbena.verbs.TransferException;

/** Listens; or, given the listener's process ID, kills it under a connection and prints the error. */
void main(String[] listener) throws IOException {
  try (var device = Device.open(new DeviceOptions().loopback());
      var memory = device.allocate(8)) {
    if (listener.length == 0) {
      var listening = device.listen(7471);
      IO.println("ready");
      var connection = listening.accept();
      while (connection.receive(memory.all()) >= 0) {}
      return;
    }
    var connection = device.connect(new InetSocketAddress("127.0.0.1", 7471));
    connection.send(memory.all());
    ProcessHandle peer = ProcessHandle.of(Long.parseLong(listener[0])).orElseThrow();
    peer.destroyForcibly();
    try {
      while (true) {
        connection.send(memory.all());
      }
    } catch (TransferException e) {
      IO.println(e.getMessage());
    }
  }
}
