import io.verbena.verbs.*;

/** A user's program, in which one adapter of a running fabric READs a greeting from another. */
void main(String[] nodes) throws Exception {
  try (var client = Device.open(new DeviceOptions().node(nodes[0]));
      var server = Device.open(new DeviceOptions().node(nodes[1]));
      var listener = server.listen(7471)) {
    var shared = server.allocate(64, Access.REMOTE_READ);
    shared.segment().setString(0, "hello from " + nodes[1]);
    var offer = new ConnectOptions().privateData(shared.remote().toBytes());
    Thread.startVirtualThread(new FutureTask<>(() -> listener.accept(offer)));

    try (var peer = client.connect(InetSocketAddress.createUnresolved(nodes[1], 7471));
        var local = client.allocate(64)) {
      peer.read(RemoteMemory.from(peer.privateData()), local.all());
      IO.println(local.segment().getString(0));
    }
  }
}
