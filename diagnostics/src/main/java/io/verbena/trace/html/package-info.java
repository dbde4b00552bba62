/** A trace as a sequence diagram, in one HTML file with no script. */
@NullMarked
package io.verbena.trace.html;

import org.jspecify.annotations.NullMarked;
