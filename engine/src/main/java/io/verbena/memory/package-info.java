/**
 * Registered memory: the keys that name it, the check that guards every access, and the one small
 * interface through which the engine touches it.
 */
@NullMarked
package io.verbena.memory;

import org.jspecify.annotations.NullMarked;
