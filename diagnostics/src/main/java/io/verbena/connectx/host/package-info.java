/** Finds this host's cards, and reads them through sysfs and the vendor's tools. */
@NullMarked
package io.verbena.connectx.host;

import org.jspecify.annotations.NullMarked;
