/**
 * Hosts and networks of many shapes, which change and are shared, with no option set for Verbena.
 */
package io.verbena.interop.topology;
