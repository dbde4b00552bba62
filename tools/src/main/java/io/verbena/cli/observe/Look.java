package io.verbena.cli.observe;

import io.verbena.shim.Activity;

/** What {@code verbena top} saw at one time. */
record Look(String title, Activity activity, long nanos) {}
