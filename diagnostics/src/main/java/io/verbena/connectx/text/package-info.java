/** The output of other tools, as people paste it. */
@NullMarked
package io.verbena.connectx.text;

import org.jspecify.annotations.NullMarked;
