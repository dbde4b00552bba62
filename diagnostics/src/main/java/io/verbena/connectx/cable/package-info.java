/** The memory of pluggable modules: SFF-8472, SFF-8636 and CMIS. */
@NullMarked
package io.verbena.connectx.cable;

import org.jspecify.annotations.NullMarked;
