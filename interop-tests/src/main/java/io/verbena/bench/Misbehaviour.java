package io.verbena.bench;

import java.util.Locale;

/** A way in which a program could harm others on its device. Each is a role of isolation.c. */
enum Misbehaviour {
  PAGE(1, "a wait for a page"),
  SILENT(60, "WRITEs to 60 silent neighbours"),
  REGISTER(10_000, "registering in 10,000 mappings, paced"),
  IDLE(1000, "1,000 idle contexts"),
  CHURN(10_000, "queue pairs made and destroyed, paced"),
  STALE(1, "a stale key, paced"),
  PAUSED(16, "a paused peer"),
  FILL(1, "a program refused at a small heap"),
  CROWD(5000, "5,000 busy queue pairs");

  /** How many queue pairs, mappings or contexts the program has. */
  final int count;

  final String title;

  Misbehaviour(int count, String title) {
    this.count = count;
    this.title = title;
  }

  String role() {
    return name().toLowerCase(Locale.ROOT);
  }
}
