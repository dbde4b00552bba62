package io.verbena.examples;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

class KeyValueTest extends TwoDevices {
  @Test
  void clientsThatRaceSeeOnlyWholeValuesAndLoseNoKey() throws Exception {
    KeyValue.serve(server, 4 << 20);
    // These four have one hash code, so their first puts race for one slot.
    List<String> keys = List.of("AaAa", "AaBB", "BBAa", "BBBB");
    List<Future<?>> clients = new ArrayList<>();
    for (String key : keys) {
      clients.add(
          threads.submit(
              () -> {
                try (KeyValue store = new KeyValue(client, host)) {
                  store.put(key, "of " + key);
                  for (int i = 0; i < 20; i++) {
                    store.put("shared", key.repeat(5000));
                    assertThat(store.get("shared").orElseThrow())
                        .isIn(keys.stream().map(one -> one.repeat(5000)).toList());
                  }
                }
                return null;
              }));
    }
    for (Future<?> one : clients) {
      one.get();
    }

    try (KeyValue store = new KeyValue(client, host)) {
      for (String key : keys) {
        assertThat(store.get(key)).contains("of " + key);
      }
      assertThat(store.get("Aa")).isEmpty();
    }
  }

  @Test
  void aFullTableRefusesNewKeysAndKeepsTheOld() throws IOException {
    KeyValue.serve(server, 1 << 20);
    try (KeyValue store = new KeyValue(client, host)) {
      for (int i = 0; i < KeyValue.SLOTS; i++) {
        store.put(Character.toString(0x100 + i), "");
      }

      assertThatIOException()
          .isThrownBy(() -> store.put("more", ""))
          .withMessageContaining("table is full");
      assertThat(store.get("more")).isEmpty();
      store.put("Ā", "new");
      assertThat(store.get("Ā")).contains("new");
    }
  }

  @Test
  void aPutThatDoesNotFitLeavesTheOldValue() throws IOException {
    KeyValue.serve(server, 10);
    try (KeyValue store = new KeyValue(client, host)) {
      store.put("key", "123456");

      assertThatIOException()
          .isThrownBy(() -> store.put("key", ""))
          .withMessageContaining("heap is full");
      assertThatIOException()
          .isThrownBy(() -> store.put("key", "x".repeat(KeyValue.MAX_RECORD)))
          .withMessageContaining("must be under");
      assertThat(store.get("key")).contains("123456");
    }
  }
}
