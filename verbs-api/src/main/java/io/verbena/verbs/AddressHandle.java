package io.verbena.verbs;

/** A checked path, to which UD queue pairs of its domain can send. Closing it is optional. */
public interface AddressHandle {
  AddressVector path();

  /**
   * Frees what a card holds for the handle, which otherwise lasts as long as the domain. The sends
   * that name it must have completed, and no more may be posted. Closing it again does nothing.
   */
  default void close() {}
}
