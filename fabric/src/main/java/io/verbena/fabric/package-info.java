/**
 * A soft fabric as a whole: its nodes and cables from a topology, its subnet manager, and the
 * commands that change it while it runs. None of it is public API.
 */
@NullMarked
package io.verbena.fabric;

import org.jspecify.annotations.NullMarked;
