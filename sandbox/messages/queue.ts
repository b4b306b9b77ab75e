import type { Queued } from '../state.ts';
import type { Connection } from '../wire/connection.ts';
import { node } from '../wire/nodes.ts';
import type { World } from '../world.ts';

/** Stanzas stay here until the client confirms them, and go out again, unchanged, after each login. */
export class DeliveryQueue {
  readonly #world: World;
  /** Sent on the current connection, by tag and id. Ids can repeat. */
  #inFlight = new Map<string, Queued[]>();
  #held: Queued[] = [];

  constructor(world: World) {
    this.#world = world;
  }

  get size(): number {
    return this.#world.state.link?.queue.size ?? 0;
  }

  add(entry: Queued): void {
    this.#world.link.queue.add(entry);
    this.#held.push(entry);
    this.flush();
  }

  flush(offline = false): void {
    const { client, connected, faults } = this.#world;
    if (!connected || faults.holdDelivery) return;
    for (const entry of this.#held.splice(0)) {
      const { stanza } = entry;
      const key = `${stanza.tag} ${stanza.attrs.id}`;
      this.#inFlight.set(key, [...(this.#inFlight.get(key) ?? []), entry]);
      client?.send(offline ? { ...stanza, attrs: { ...stanza.attrs, offline: '1' } } : stanza);
    }
  }

  resume(connection: Connection): void {
    if (connection !== this.#world.client) return;
    connection.live = true;
    this.#inFlight = new Map();
    this.#held = [...this.#world.link.queue];
    this.flush(true);
    const count = this.size - this.#held.length;
    if (!this.#world.faults.omitOfflineEnd) connection.send(node('ib', {}, [node('offline', { count })]));
  }

  confirm(tag: string | undefined, id: string | undefined): Queued | undefined {
    const key = `${tag} ${id}`;
    const entries = this.#inFlight.get(key);
    const entry = entries?.shift();
    if (!entries?.length) this.#inFlight.delete(key);
    if (entry) this.#world.state.link?.queue.delete(entry);
    return entry;
  }

  /** Baileys follows a retry receipt with a nack, which must not count against the copy sent in answer. */
  expectNack(entry: Queued): void {
    const key = `message ${entry.stanza.attrs.id}`;
    this.#inFlight.set(key, [entry, ...(this.#inFlight.get(key) ?? [])]);
  }
}
