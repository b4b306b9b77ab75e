import { activityOf, type Peer } from './peers.ts';
import type { Retention } from './retention.ts';
import { firstSeqAt, LAST_SEQ, lastSeqAt, type MessageRow } from './rows.ts';
import type { Store } from './store.ts';
import { canBeUnread, incomingAfter } from './unread.ts';

/** Milliseconds, both ends included. */
export interface Window {
  since?: number;
  until?: number;
}

export interface Scope extends Window {
  /** JIDs, under any alias. Absent for every chat. */
  chats?: string[];
  includeLocked: boolean;
}

/** A window, further cut at messages that are themselves left out. */
export interface Range extends Window {
  afterSeq?: number;
  beforeSeq?: number;
}

export type Order = 'ASC' | 'DESC';

const LARGEST_BATCH = 1000;

export function take<Item>(items: Iterable<Item>, count: number): Item[] {
  const taken: Item[] = [];
  if (count > 0) for (const item of items) if (taken.push(item) >= count) break;
  return taken;
}

/** The archive as one caller may see it. Every chat that is read passes `allows`, and every message `shows`. */
export class Visible {
  readonly scope: Scope;
  readonly retention: Retention;
  /** Whether the scope hides some of a chat's messages, so that what is cached about a whole chat will not do. */
  readonly windowed: boolean;
  readonly #store: () => Store;
  readonly #jids: Set<string> | undefined;

  constructor(store: () => Store, scope: Scope, retention: Retention) {
    this.#store = store;
    this.scope = scope;
    this.retention = retention;
    this.#jids = scope.chats && new Set(scope.chats);
    this.windowed = scope.since !== undefined || scope.until !== undefined;
  }

  get store(): Store {
    return this.#store();
  }

  allows(chat: Peer): boolean {
    const jids = this.#jids;
    if (chat.state.locked && !this.scope.includeLocked) return false;
    return !jids || chat.addresses.some(({ jid }) => jids.has(jid));
  }

  /** Whether the scope would cover a chat that the archive has never seen. */
  allowsUnknown(jid: string): boolean {
    return !this.#jids || this.#jids.has(jid);
  }

  covers(at: number, { since = -Infinity, until = Infinity }: Window = this.scope): boolean {
    return at >= since && at <= until;
  }

  shows(row: MessageRow): boolean {
    const now = Date.now();
    const chat = this.store.peers.of(row.chat);
    const awaitsErasure = (row.expiresAt ?? Infinity) <= now || !this.retention.keeps(chat, row.at, now);
    return !awaitsErasure && this.covers(row.at) && this.allows(chat);
  }

  peer(jid: string): Peer | undefined {
    const peer = this.store.peers.find(jid);
    return peer && this.allows(peer) ? peer : undefined;
  }

  peers(): Peer[] {
    const { chats } = this.scope;
    if (chats) return [...new Set(chats.flatMap((jid) => this.peer(jid) ?? []))];
    return [...this.store.peers.all].filter((peer) => this.allows(peer));
  }

  /** The chat list, or a part of it, latest first. */
  *listed(all = this.store.peers.listed()): Generator<Peer> {
    if (!this.windowed) {
      for (const peer of all) if (this.allows(peer)) yield peer;
      return;
    }
    const ranked = all.map((peer) => ({ peer, rank: this.rank(peer) })).filter(({ rank }) => rank > 0);
    for (const { peer } of ranked.sort((a, b) => b.rank - a.rank)) yield peer;
  }

  rank(chat: Peer): number {
    return this.windowed ? (this.newest(chat)?.seq ?? 0) : activityOf(chat);
  }

  find(chat: Peer, id: string): MessageRow | undefined {
    return this.store.find(chat, id).find((row) => this.shows(row));
  }

  newest(chat: Peer): MessageRow | undefined {
    return take(this.rows(chat, {}, 'DESC', 1), 1)[0];
  }

  /** A chat's messages, lazily. */
  *rows(chat: Peer, range: Range, order: Order, expected = 50): Generator<MessageRow> {
    if (!this.allows(chat) || this.retention.excludes(chat)) return;
    const anchor = chat.id;
    // A cleared chat is erased in turns, and what is left of it meanwhile is not worth paging through.
    const kept = firstSeqAt(Math.max(chat.state.clearedUntil ?? 0, Date.now() - this.retention.lifetimeMs));
    // A merge or a reload between two batches replaces the identity, but not its address.
    yield* this.scan(range, order, expected, (low, high, limit) =>
      this.store.page(this.store.peers.of(anchor), Math.max(low, kept), high, order, limit),
    );
  }

  /** Pages through whatever `fetch` finds between two `seq`s, and yields what the caller may see of it. */
  *scan(
    range: Range,
    order: Order,
    expected: number,
    fetch: (low: number, high: number, limit: number) => MessageRow[],
  ): Generator<MessageRow> {
    let [low, high] = this.bounds(range);
    for (let limit = Math.min(expected, LARGEST_BATCH); low <= high; limit = Math.min(limit * 4, LARGEST_BATCH)) {
      const rows = fetch(low, high, limit);
      for (const row of rows) if (this.shows(row) && this.covers(row.at, range)) yield row;
      const last = rows[limit - 1];
      if (!last) return;
      if (order === 'ASC') low = last.seq + 1;
      else high = last.seq - 1;
    }
  }

  bounds({ since = 0, until = Infinity, afterSeq = -1, beforeSeq = LAST_SEQ }: Range): [low: number, high: number] {
    const { scope } = this;
    return [
      Math.max(firstSeqAt(Math.max(since, scope.since ?? 0)), afterSeq + 1),
      Math.min(lastSeqAt(Math.min(until, scope.until ?? Infinity)), beforeSeq - 1),
    ];
  }

  /** Newest first. Fewer than the phone's count when history has not brought them all. */
  *unread(chat: Peer, expected = 50): Generator<MessageRow> {
    let left = chat.state.unread ?? 0;
    // Messages after the scope's end use up the count unseen.
    if (this.scope.until !== undefined) left -= incomingAfter(this.store, chat, lastSeqAt(this.scope.until), left);
    if (left <= 0) return;
    for (const row of this.rows(chat, {}, 'DESC', Math.min(left, expected))) {
      if (!canBeUnread(row)) continue;
      yield row;
      if (--left === 0) return;
    }
  }

  unreadCount(chat: Peer): number {
    return this.windowed ? [...this.unread(chat)].length : (chat.state.unread ?? 0);
  }
}
