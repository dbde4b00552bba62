/**
 * How commands and Java programs talk to the fabrics that their user runs in their network
 * namespace.
 */
@NullMarked
package io.verbena.fabric.control;

import org.jspecify.annotations.NullMarked;
