package io.verbena.device;

import io.verbena.engine.Engine;

/** One of a device's engines, and what runs it. */
record DrivenEngine(EngineDriver driver, Engine engine) {
  void run(Runnable action) {
    driver.lock();
    try {
      action.run();
    } finally {
      driver.flushAndUnlock();
    }
  }
}
