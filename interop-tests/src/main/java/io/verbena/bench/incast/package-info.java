/** Many senders into one simulated bottleneck, by which congestion controls are judged. */
@NullMarked
package io.verbena.bench.incast;

import org.jspecify.annotations.NullMarked;
