/**
 * The files that an operator brings from OpenSM: opensm.conf, partitions.conf, root GUIDs and
 * guid2lid.
 */
@NullMarked
package io.verbena.sm.settings;

import org.jspecify.annotations.NullMarked;
