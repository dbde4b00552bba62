package io.verbena.verbs;

/** A checked path, to which UD queue pairs of its domain can send. It needs no closing. */
public interface AddressHandle {
  AddressVector path();
}
