package io.verbena.resource;

import io.verbena.spi.VerbsErrors;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.IntFunction;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * Objects by 24-bit number, such as queue pairs and key indexes. Numbers are drawn at random, so
 * that a stranger cannot guess them. Look-ups take no lock and allocate nothing.
 */
public final class NumberTable<T> {
  private static final int FIRST = 2;
  private static final int END = 0xFFFFFF;

  private static final int DRAWS = 1024;

  private record Node<T>(int number, T value, @Nullable Node<T> next) {}

  private final RandomGenerator random;
  private volatile AtomicReferenceArray<@Nullable Node<T>> buckets = new AtomicReferenceArray<>(16);
  private int size;

  public NumberTable(RandomGenerator random) {
    this.random = random;
  }

  public @Nullable T get(int number) {
    AtomicReferenceArray<@Nullable Node<T>> table = buckets;
    Node<T> node = table.get(number & (table.length() - 1));
    while (node != null && node.number != number) {
      node = node.next;
    }
    return node == null ? null : node.value;
  }

  /** Adds an object under a free number, which is never 0, 1 or 0xFFFFFF. */
  public <U extends T> U add(IntFunction<U> create) {
    return add(FIRST, END, 0, 1, create);
  }

  /**
   * Adds an object under a free number of a range that leaves {@code residue} when divided by
   * {@code of}.
   */
  public synchronized <U extends T> U add(
      int first, int end, int residue, int of, IntFunction<U> create) {
    int least = Math.max(FIRST, Math.ceilDiv(first, of));
    int count = Math.min(END, end) / of - least;
    int number;
    int tries = 0;
    do {
      // Chance is slow to find the last free numbers, so those are searched for.
      int drawn = tries < DRAWS ? random.nextInt(least, least + count) : least + tries - DRAWS;
      if (tries++ == DRAWS + count) {
        throw VerbsErrors.exhausted(
            "Every queue pair number of this event loop is in use, or was within 5 s. Use fewer eventLoops.");
      }
      number = drawn * of + residue;
    } while (get(number) != null);
    U value = create.apply(number);
    put(number, value);
    return value;
  }

  /** Adds or replaces the object of a given number. */
  public synchronized void put(int number, T value) {
    if (get(number) != null) {
      rebuild(number, new Node<>(number, value, null));
      return;
    }
    if (++size > buckets.length()) {
      AtomicReferenceArray<@Nullable Node<T>> larger =
          new AtomicReferenceArray<>(2 * buckets.length());
      nodes().forEach(node -> link(larger, node.number, node.value));
      buckets = larger;
    }
    link(buckets, number, value);
  }

  public synchronized void remove(int number) {
    size -= get(number) == null ? 0 : 1;
    rebuild(number, null);
  }

  /**
   * Swaps a bucket in one store, so that a reader sees the old object or the new, never neither.
   */
  private void rebuild(int number, @Nullable Node<T> replacement) {
    int bucket = number & (buckets.length() - 1);
    Node<T> kept = replacement;
    for (Node<T> node = buckets.get(bucket); node != null; node = node.next) {
      if (node.number != number) {
        kept = new Node<>(node.number, node.value, kept);
      }
    }
    buckets.set(bucket, kept);
  }

  private List<Node<T>> nodes() {
    List<Node<T>> nodes = new ArrayList<>();
    for (int bucket = 0; bucket < buckets.length(); bucket++) {
      for (Node<T> node = buckets.get(bucket); node != null; node = node.next) {
        nodes.add(node);
      }
    }
    return nodes;
  }

  private static <T> void link(AtomicReferenceArray<@Nullable Node<T>> table, int number, T value) {
    int bucket = number & (table.length() - 1);
    table.set(bucket, new Node<>(number, value, table.get(bucket)));
  }
}
