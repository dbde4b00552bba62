package io.verbena.shim.program;

import io.verbena.shim.abi.Struct;
import io.verbena.shim.abi.Values;
import io.verbena.shim.os.Refused;
import io.verbena.verbs.VerbsException;

/**
 * One command of a device file.
 *
 * @param verb what a programmer calls it
 * @param <F> the kind of file
 */
public record Command<F>(String verb, Struct struct, Action<F> action) {
  /** Carries a command out. */
  public interface Action<F> {
    Reply run(F file, Values command, Request request);
  }

  /** Runs it, and puts the verb's name on any refusal. */
  public Reply run(F file, Values command, Request request) {
    try {
      return action.run(file, command, request);
    } catch (VerbsException e) {
      throw Refused.of(e).in(verb);
    } catch (Refused e) {
      throw e.in(verb);
    }
  }

  /** Where a command that holds its response's address wants it; else 0. */
  public long responseAddress(Values command) {
    return struct.members().containsKey("response") ? command.get("response") : 0;
  }
}
