package io.verbena.shim.program;

import java.nio.ByteBuffer;
import java.util.List;

/**
 * A command that a process wrote. Nothing in it is trusted.
 *
 * @param descriptors those that came with it, which are closed once it is answered
 */
public record LibraryRequest(ClientProcess program, ByteBuffer data, List<Integer> descriptors) {}
