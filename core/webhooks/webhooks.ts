import { join } from 'node:path';
import { readJsonFile, writePrivateFile } from '../data-directory.ts';
import type { Account } from '../owner/account.ts';
import { Delivery, type Webhook } from './delivery.ts';

/** An account's webhooks. They are kept beside the archive, not in it, so that a backup holds no secret. */
export class Webhooks {
  readonly #account: Account;
  readonly #deliveries = new Map<string, Delivery>();

  constructor(account: Account) {
    this.#account = account;
  }

  get #file(): string {
    return join(this.#account.paths.root, 'webhooks.json');
  }

  all(): Webhook[] {
    return (readJsonFile(this.#file) ?? []) as Webhook[];
  }

  /** Why its current event has not been taken yet. */
  troubleOf(id: string): string | undefined {
    return this.#deliveries.get(id)?.trouble;
  }

  start(): void {
    for (const webhook of this.all()) {
      if (!this.#deliveries.has(webhook.id)) this.#deliveries.set(webhook.id, new Delivery(this.#account, webhook));
    }
  }

  stop(): void {
    for (const delivery of this.#deliveries.values()) delivery.stop();
  }

  add(webhook: Webhook): void {
    this.#save([...this.all(), webhook]);
    this.start();
  }

  remove(id: string): void {
    this.#save(this.all().filter((webhook) => webhook.id !== id));
    this.#deliveries.get(id)?.stop();
    this.#deliveries.delete(id);
  }

  #save(webhooks: Webhook[]): void {
    // Inside a write, so that a deposed owner cannot.
    this.#account.archive.db.write(() => writePrivateFile(this.#file, JSON.stringify(webhooks, null, 2)));
  }
}
