package io.verbena.interop.peer;

import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.Map;

/** One line between a test and a peer: a name, then tab-separated key=value fields. */
public final class PeerMessage {
  private final String name;
  private final Map<String, String> fields = new LinkedHashMap<>();

  public PeerMessage(String name) {
    this.name = name;
  }

  public static PeerMessage ok() {
    return new PeerMessage("ok");
  }

  public static PeerMessage parse(String line) {
    String[] parts = line.split("\t", -1);
    PeerMessage message = new PeerMessage(parts[0]);
    for (int i = 1; i < parts.length; i++) {
      String[] field = parts[i].split("=", 2);
      message.fields.put(field[0], field[1]);
    }
    return message;
  }

  public PeerMessage with(String key, Object value) {
    fields.put(key, value.toString().replaceAll("\\s+", " "));
    return this;
  }

  public PeerMessage with(String key, byte[] value) {
    fields.put(key, Base64.getEncoder().encodeToString(value));
    return this;
  }

  public String name() {
    return name;
  }

  public boolean has(String key) {
    return fields.containsKey(key);
  }

  public String text(String key) {
    if (!has(key)) {
      throw new IllegalArgumentException("No " + key + " in: " + this);
    }
    return fields.get(key);
  }

  public long number(String key) {
    return Long.parseLong(text(key));
  }

  /** A field of 32 bits, written with or without a sign. */
  public int integer(String key) {
    return (int) number(key);
  }

  public byte[] bytes(String key) {
    return Base64.getDecoder().decode(text(key));
  }

  public String toLine() {
    StringBuilder line = new StringBuilder(name);
    fields.forEach((key, value) -> line.append('\t').append(key).append('=').append(value));
    return line.toString();
  }

  /** The line without its bulk data. */
  @Override
  public String toString() {
    return toLine().replaceAll("\tdata=[^\t]*", "\tdata=...").replace('\t', ' ');
  }
}
