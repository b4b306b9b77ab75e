import { type ChildProcess, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';

/** Why the tests that need Redis are skipped, or false. */
export const withoutRedis = Boolean(spawnSync('redis-server', ['--version']).error) && 'redis-server is not installed';

/** A real Redis on loopback that saves nothing, so it comes back empty after `kill`. */
export class RedisServer {
  #port = 0;
  #child: ChildProcess | undefined;

  get url(): string {
    return `redis://127.0.0.1:${this.#port}`;
  }

  async start(): Promise<void> {
    if (!this.#port) {
      const probe = createServer().listen(0, '127.0.0.1');
      await once(probe, 'listening');
      this.#port = (probe.address() as AddressInfo).port;
      await once(probe.close(), 'close');
    }
    const args = ['--bind', '127.0.0.1', '--port', String(this.#port), '--save', ''];
    const child = (this.#child = spawn('redis-server', args, { cwd: tmpdir() }));
    let log = '';
    await new Promise<void>((resolve, reject) => {
      child.stdout.on('data', (text) => (log += text).includes('Ready to accept') && resolve());
      child.once('exit', () => reject(new Error(log)));
    });
  }

  async kill(): Promise<void> {
    if (this.#child?.kill('SIGKILL')) await once(this.#child, 'exit');
    this.#child = undefined;
  }
}
