/**
 * Captured traffic: a streaming reader of pcap and pcapng files, a writer, and a decoder that finds
 * the transport packet in a frame and checks its CRCs.
 */
@NullMarked
package io.verbena.packet.capture;

import org.jspecify.annotations.NullMarked;
