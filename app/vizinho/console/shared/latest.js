// Keeps a slider or a drag from queueing requests.

/** Runs `work` one call at a time. Of the calls that come meanwhile, only the last is kept. */
export function latest(work) {
  let running = false;
  let next = null;
  return async (...args) => {
    next = args;
    if (running) return;
    running = true;
    try {
      while (next) {
        const taken = next;
        next = null;
        await work(...taken);
      }
    } finally {
      running = false;
    }
  };
}
