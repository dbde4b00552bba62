package io.verbena.nic.backend;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class SharedHandlesTest {
  @Test
  void aHandleIsDestroyedOnceByItsLastUserOrByItsDomain() {
    List<Long> destroyed = new ArrayList<>();
    SharedHandles handles = new SharedHandles(destroyed::add);
    ByteBuffer path = ByteBuffer.allocate(1);
    handles.acquire(path, () -> 1);
    assertThat(handles.acquire(path, () -> 2)).isEqualTo(1);
    handles.release(path);
    assertThat(destroyed).isEmpty();
    handles.release(path);
    assertThat(destroyed).containsExactly(1L);

    handles.acquire(path, () -> 3);
    handles.destroyAll();
    handles.release(path);
    assertThat(destroyed).containsExactly(1L, 3L);
  }
}
