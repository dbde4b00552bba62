/** The device as programs see it: its interface, its GID table and its files in sysfs. */
@NullMarked
package io.verbena.shim.adapter;

import org.jspecify.annotations.NullMarked;
