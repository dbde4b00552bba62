package io.verbena.examples;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbena.verbs.Connection;
import io.verbena.verbs.Listener;
import io.verbena.verbs.MemoryRegion;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FileCopyTest extends TwoDevices {
  @TempDir Path directory;

  private Future<?> receiver() throws IOException {
    Listener listener = server.listen(FileCopy.PORT);
    return threads.submit(
        () -> {
          FileCopy.receive(server, listener, directory.resolve("copy"));
          return null;
        });
  }

  @ParameterizedTest
  @ValueSource(ints = {0, FileCopy.PIECE + 1})
  void aFileArrivesWhole(int size) throws Exception {
    byte[] bytes = new byte[size];
    new Random(size).nextBytes(bytes);
    Future<?> receiver = receiver();

    assertThat(FileCopy.send(client, Files.write(directory.resolve("file"), bytes), host))
        .isEqualTo(size);
    assertThat(Files.mismatch(directory.resolve("file"), directory.resolve("copy"))).isEqualTo(-1);
    receiver.get();
  }

  @Test
  void aSenderThatLeavesEarlyLeavesNoFile() throws IOException {
    Future<?> receiver = receiver();
    try (MemoryRegion note = client.allocate(Integer.BYTES);
        Connection connection = client.connect(new InetSocketAddress(host, FileCopy.PORT))) {
      note.segment().asByteBuffer().putInt(100);
      connection.send(note.all());
      connection.receive(note.all());
    }

    assertThatThrownBy(receiver::get).hasCauseInstanceOf(IOException.class);
    assertThat(directory).isEmptyDirectory();
  }

  @Test
  void aFileThatIsThereStaysAndTheSenderIsTold() throws IOException {
    Path old = Files.writeString(directory.resolve("copy"), "old");
    Path file = Files.writeString(directory.resolve("file"), "new");
    Future<?> receiver = receiver();

    assertThatIOException().isThrownBy(() -> FileCopy.send(client, file, host));
    assertThatThrownBy(receiver::get).hasCauseInstanceOf(FileAlreadyExistsException.class);
    assertThat(old).hasContent("old");
  }
}
