package io.verbena.sm.text;

/** Where a subnet manager tells its operator what happens. Any thread may call it. */
public interface OperatorLog {
  void info(String message);

  void warn(String message);
}
