package io.verbena.device;

import io.verbena.engine.Engine;

/** One of a device's engines, and what runs it. */
record Loop(Driver driver, Engine engine) {
  void run(Runnable action) {
    driver.enter();
    try {
      action.run();
    } finally {
      driver.exit();
    }
  }
}
