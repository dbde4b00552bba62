package io.verbena.verbs;

/** The range check of the option classes. */
final class Ranges {
  private Ranges() {}

  static int check(String name, int value, int least, int most) {
    if (value < least || value > most) {
      throw VerbsException.invalid(
          "%s is %d: use a value from %d to %d.", name, value, least, most);
    }
    return value;
  }
}
