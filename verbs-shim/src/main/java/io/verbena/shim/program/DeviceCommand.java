package io.verbena.shim.program;

import io.verbena.linux.ErrnoException;
import io.verbena.linux.Struct;
import io.verbena.linux.StructValue;
import io.verbena.shim.os.VerbsErrno;
import io.verbena.verbs.VerbsException;

/**
 * One command of a device file.
 *
 * @param verb what a programmer calls it
 * @param <F> the kind of file
 */
public record DeviceCommand<F>(String verb, Struct struct, Action<F> action) {
  /** Carries a command out. */
  public interface Action<F> {
    LibraryReply run(F file, StructValue command, LibraryRequest request);
  }

  /** Runs it, and puts the verb's name on any refusal. */
  public LibraryReply run(F file, StructValue command, LibraryRequest request) {
    try {
      return action.run(file, command, request);
    } catch (VerbsException e) {
      throw VerbsErrno.of(e).in(verb);
    } catch (ErrnoException e) {
      throw e.in(verb);
    }
  }

  /** Where a command that holds its response's address wants it; else 0. */
  public long responseAddress(StructValue command) {
    return struct.members().containsKey("response") ? command.get("response") : 0;
  }
}
