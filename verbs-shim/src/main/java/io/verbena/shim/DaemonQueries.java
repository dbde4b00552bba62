package io.verbena.shim;

import io.verbena.linux.Libc;
import io.verbena.shim.program.LibraryReply;
import io.verbena.shim.program.LibraryRequest;
import io.verbena.shim.program.SlowSteps;
import java.io.BufferedOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Supplier;

/**
 * Answers the requests that look at the whole daemon, as far as their client may see it. An answer
 * goes in a file, since it can be larger than any message.
 */
record DaemonQueries(AdapterServer server, ClientIdentity client) {
  private interface Content {
    void writeTo(DataOutputStream out) throws IOException;
  }

  LibraryReply status(SlowSteps steps) {
    return answer(steps, () -> server.status(client::maySee)::writeTo);
  }

  LibraryReply fault(String words, SlowSteps steps) {
    return answer(
        steps,
        () -> {
          FaultStatus status = server.faults.serve(words, client);
          return out -> ActivitySnapshot.PROTOCOL.write(out, status);
        });
  }

  LibraryReply netlink(LibraryRequest request) {
    return answer(
        request.slowSteps(),
        () -> {
          byte[] messages =
              server.netlink(request.program(), client::maySee).answer(request.data());
          return out -> out.write(messages);
        });
  }

  /** The content is taken on the loop, and the conductor writes it. */
  private LibraryReply answer(SlowSteps steps, Supplier<Content> take) {
    int file =
        steps.await(
            "answer",
            server.device.conductor(),
            () -> {
              Content content = take.get();
              return () -> write(content);
            });
    return LibraryReply.of().handing(file, -1);
  }

  private static int write(Content content) {
    int memory = Libc.memoryFile("verbena-reply");
    try (DataOutputStream out =
        new DataOutputStream(
            new BufferedOutputStream(Files.newOutputStream(Path.of("/proc/self/fd/" + memory))))) {
      content.writeTo(out);
    } catch (IOException e) {
      Libc.close(memory);
      throw new UncheckedIOException(e);
    }
    return memory;
  }
}
