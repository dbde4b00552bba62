package io.verbena.interop.peer;

import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.Map;

/** One line between a test and a peer: a name, then tab-separated key=value fields. */
public final class Message {
  private final String name;
  private final Map<String, String> fields = new LinkedHashMap<>();

  public Message(String name) {
    this.name = name;
  }

  public static Message ok() {
    return new Message("ok");
  }

  public static Message parse(String line) {
    String[] parts = line.split("\t", -1);
    Message message = new Message(parts[0]);
    for (int i = 1; i < parts.length; i++) {
      String[] field = parts[i].split("=", 2);
      message.fields.put(field[0], field[1]);
    }
    return message;
  }

  public Message with(String key, Object value) {
    fields.put(key, value.toString().replaceAll("\\s+", " "));
    return this;
  }

  public Message with(String key, byte[] value) {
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
