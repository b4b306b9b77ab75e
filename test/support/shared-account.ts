import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before } from 'node:test';
import sharp from 'sharp';
import { eventually, Rig, type RigOptions } from './harness.ts';

export const ALICE = '+12025550101';
export const BOB = '+12025550102';
export const CAROL = '+12025550103';

export function picture(width = 64, height = 64): Promise<Buffer> {
  return sharp({ create: { width, height, channels: 3, background: 'teal' } })
    .png()
    .toBuffer();
}

/** Retries assertions until they pass. */
export function soon(assertions: () => unknown): Promise<unknown> {
  return eventually(async () => (await assertions(), true), 10_000);
}

/** One linked account for all of a file's tests, with the short cuts that tests of content need. */
export function sharedAccount(options: RigOptions) {
  let rig: Rig;
  before(async () => void (rig = await Rig.linked(options)));
  after(() => rig.stop());
  const call = (operation: string, input?: object) => rig.call(operation, input);
  const message = async (chat: string, id: string) => {
    const { messages } = await call('read_messages', { chat, limit: 1000 });
    return messages.find((each) => each.id === id) ?? assert.fail(`${chat} has no message ${id}`);
  };
  return {
    get rig() {
      return rig;
    },
    get sandbox() {
      return rig.sandbox;
    },
    call,
    message,
    last: async (chat: string) => (await call('read_messages', { chat, limit: 1 })).messages[0],
    refusal: (operation: string, input: object) =>
      call(operation, input).then(
        () => assert.fail(`${operation} succeeded`),
        (error) => error,
      ),

    /** Someone, Alice by default, sends a message. Gives it as the product reads it. */
    async receive(details: Partial<Parameters<Rig['sandbox']['incoming']>[0]>) {
      const { id } = await rig.sandbox.incoming({ from: ALICE, ...details });
      return eventually(() => message(details.group ?? details.from ?? ALICE, id), 10_000);
    },

    /** Calls a sending operation, and gives what its recipient decrypted. */
    async sent(operation: string, input: object) {
      const { ok, messageId } = await call(operation, input);
      assert.equal(ok, true);
      return rig.sandbox.until(() => rig.sandbox.sent.find(({ id }) => id === messageId));
    },

    file(name: string, bytes: string | Buffer): string {
      writeFileSync(join(rig.root, name), bytes);
      return join(rig.root, name);
    },
  };
}
