/**
 * The software device: the verbs interfaces as handles on engine objects. A {@link
 * io.verbena.device.EngineDriver} runs the engine, on sockets or in the simulator.
 */
@NullMarked
package io.verbena.device;

import org.jspecify.annotations.NullMarked;
