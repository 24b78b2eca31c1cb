// Of several requests for the same thing, only the latest counts.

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

/** Gives a signal for each new piece of work, and aborts the one before. */
export function superseding(outer) {
  let current = null;
  return () => {
    current?.abort();
    current = new AbortController();
    return AbortSignal.any([outer, current.signal]);
  };
}
