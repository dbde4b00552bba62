package io.verbena.shim.program;

import java.nio.ByteBuffer;
import java.util.List;

/**
 * A command that a process wrote. Nothing in it is trusted.
 *
 * @param descriptors those that came with it, which are closed once it is answered
 * @param populated whether the library has faulted in the pages that the command registers
 */
public record LibraryRequest(
    ClientProcess program,
    ByteBuffer data,
    List<Integer> descriptors,
    boolean populated,
    SlowSteps slowSteps) {}
