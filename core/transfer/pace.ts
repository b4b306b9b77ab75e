import { setImmediate } from 'node:timers/promises';

const TURN_MS = 15;

/** Await the result between steps of long work: the owner's thread serves everyone else and renews its lease. */
export function pace(signal?: AbortSignal): () => Promise<void> | undefined {
  let turnStarted = performance.now();
  return () => {
    signal?.throwIfAborted();
    if (performance.now() - turnStarted < TURN_MS) return undefined;
    return setImmediate().then(() => {
      turnStarted = performance.now();
    });
  };
}
