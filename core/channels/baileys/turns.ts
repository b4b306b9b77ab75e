import { setImmediate as nextTurn } from 'node:timers/promises';

const TURN_MS = 15;

/**
 * Runs cryptography one job at a time, and lets the event loop turn between jobs. Baileys would otherwise hold the thread
 * for seconds over a large group or a backlog, which stalls every read and lets the owner's lease go stale.
 */
export function inTurns(): <T>(job: () => Promise<T>) => Promise<T> {
  let last: Promise<unknown> = Promise.resolve();
  let turnBegan: number | undefined;
  return (job) => {
    const result = last.then(async () => {
      if (turnBegan !== undefined && performance.now() - turnBegan > TURN_MS) await nextTurn();
      if (turnBegan === undefined) {
        turnBegan = performance.now();
        setImmediate(() => (turnBegan = undefined));
      }
      return job();
    });
    last = result.catch(() => {});
    return result;
  };
}
