/** The pages of QUERY_HCA_CAP, by name. */
@NullMarked
package io.verbena.nic.caps;

import org.jspecify.annotations.NullMarked;
