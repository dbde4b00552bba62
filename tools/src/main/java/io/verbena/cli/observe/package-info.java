/** {@code --record}, {@code --metrics} and {@code verbena top}. */
@NullMarked
package io.verbena.cli.observe;

import org.jspecify.annotations.NullMarked;
