import { parentPort, workerData } from 'node:worker_threads';
import type { FromWorker, ToWorker, WorkerData } from '../bridge/contender.ts';
import type { Owner } from './owner.ts';

// libsignal prints private keys to the console, and the host's stdout may be a JSON-RPC stream.
for (const method of ['log', 'info', 'warn', 'error', 'debug', 'trace'] as const) console[method] = () => {};
process.removeAllListeners('warning');

const { dataDir, daemon, triedEpoch, stopped } = workerData as WorkerData;
const report = (message: FromWorker) => parentPort?.postMessage(message);
let owner: Owner | undefined;
let release: (() => void) | undefined;

function exit(): never {
  release?.();
  Atomics.store(stopped, 0, 1);
  Atomics.notify(stopped, 0);
  process.exit();
}

parentPort?.on('message', ({ linger }: ToWorker) => (owner ? void owner.stop({ linger }) : exit()));

try {
  const { elect } = await import('./election.ts');
  const seat = await elect(dataDir, triedEpoch);
  if (!seat) exit();
  release = () => seat.release();
  const { Owner } = await import('./owner.ts');
  owner = new Owner(dataDir, seat, daemon, exit);
  await owner.start();
  report({ type: 'won' });
} catch (error) {
  const { asWhatsAppError } = await import('../errors.ts');
  report({ type: 'failed', failure: asWhatsAppError(error).toFailure() });
  exit();
}
