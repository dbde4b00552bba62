package io.verbena.memory;

/**
 * A request to bind a window.
 *
 * @param regionKey the key of the registration
 */
public record Binding(
    Window window, int key, int regionKey, long address, long length, int rights) {}
