/**
 * The connection manager: the REQ, REP and RTU exchange that connects two queue pairs, and the DREQ
 * and DREP that part them, addressed by IP and port as librdmacm does it. It runs in the engine.
 */
@NullMarked
package io.verbena.cm;

import org.jspecify.annotations.NullMarked;
