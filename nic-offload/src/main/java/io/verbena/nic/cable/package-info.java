/** The memory of pluggable modules: SFF-8472, SFF-8636 and CMIS. */
@NullMarked
package io.verbena.nic.cable;

import org.jspecify.annotations.NullMarked;
