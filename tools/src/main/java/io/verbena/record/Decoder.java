package io.verbena.record;

import static io.verbena.record.Format.getText;

import io.verbena.packet.capture.Frame;
import io.verbena.packet.capture.RoceFrames;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.function.Consumer;

/** Turns a batch back into entries, and numbers the packets. */
final class Decoder {
  private long packets;

  /** Decodes the entry at the batch's position, which for a train is many packets. */
  void next(ByteBuffer batch, Consumer<Entry> out) {
    int length = batch.getInt(batch.position());
    ByteBuffer in = batch.slice(batch.position(), length).position(Integer.BYTES);
    batch.position(batch.position() + length);
    byte kind = in.get();
    Instant time = Instant.EPOCH.plusNanos(in.getLong());
    switch (kind) {
      case Format.TRAIN -> train(time, in, out);
      case Format.FRAME -> {
        in.getChar();
        int size = in.getChar();
        Frame frame = new Frame(++packets, time, Frame.Link.INFINIBAND, kept(in), size);
        out.accept(new Entry.Packet(frame, true));
      }
      default -> out.accept(event(kind, time, in));
    }
  }

  private void train(Instant time, ByteBuffer in, Consumer<Entry> out) {
    boolean sent = in.get() != 0;
    RoceFrames path =
        new RoceFrames(
            in.getLong(), in.getLong(), in.getChar(), in.getLong(), in.getLong(), in.getChar());
    while (in.hasRemaining()) {
      int count = in.getChar();
      int size = in.getChar();
      ByteBuffer start = kept(in);
      for (int index = 0; index < count; index++) {
        if (index > 0) {
          start.putInt(Format.PSN_WORD, Format.advance(start.getInt(Format.PSN_WORD), 1));
        }
        out.accept(new Entry.Packet(path.frame(++packets, time, start, size), sent));
      }
    }
  }

  private static ByteBuffer kept(ByteBuffer in) {
    byte[] bytes = new byte[in.getChar()];
    in.get(bytes);
    return ByteBuffer.wrap(bytes);
  }

  private static Entry event(byte kind, Instant time, ByteBuffer in) {
    return switch (kind) {
      case Format.DROPPED -> new Entry.Dropped(time, getText(in), in.getInt(), in.getInt());
      case Format.STATE ->
          new Entry.StateChange(
              time, getText(in), in.getInt(), getText(in), getText(in), getText(in));
      case Format.COMPLETION ->
          new Entry.Completion(
              time, in.getInt(), in.getLong(), getText(in), getText(in), in.getLong(), getText(in));
      case Format.NOTE -> new Entry.Note(time, in.get() != 0, getText(in));
      case Format.GAP -> new Entry.Gap(time, getText(in));
      default -> throw new IllegalArgumentException("an entry is of kind " + kind);
    };
  }
}
