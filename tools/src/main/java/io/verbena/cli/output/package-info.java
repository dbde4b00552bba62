/** How commands print: tables, JSON and lines on standard error. */
@NullMarked
package io.verbena.cli.output;

import org.jspecify.annotations.NullMarked;
