/**
 * The program that a test runs as an unprivileged user. It uses nothing but Verbena's public API,
 * and does what the test tells it on standard input.
 */
package io.verbena.interop.peer;
