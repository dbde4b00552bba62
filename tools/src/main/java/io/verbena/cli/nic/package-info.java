/** {@code verbena nic}: the commands that read a real card, or what was saved from one. */
@NullMarked
package io.verbena.cli.nic;

import org.jspecify.annotations.NullMarked;
