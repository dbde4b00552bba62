/**
 * The checks of {@code verbena run --strict}, for mistakes that a card lets pass. A program that is
 * not strict has none of these objects.
 */
@NullMarked
package io.verbena.shim.strict;

import org.jspecify.annotations.NullMarked;
