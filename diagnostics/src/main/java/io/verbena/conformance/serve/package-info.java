/** The far side of {@code verbena interop}. It knows no rule, and uses only the verbs API. */
@NullMarked
package io.verbena.conformance.serve;

import org.jspecify.annotations.NullMarked;
