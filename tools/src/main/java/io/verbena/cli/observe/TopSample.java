package io.verbena.cli.observe;

import io.verbena.shim.ActivitySnapshot;

/** What {@code verbena top} saw at one time. */
record TopSample(String title, ActivitySnapshot activity, long nanos) {}
