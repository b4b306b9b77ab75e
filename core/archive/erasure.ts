import type { Batch } from './batch.ts';
import { jidOf, type Peer } from './peers.ts';
import { extraOf, lastSeqAt, MESSAGE_COLUMNS, type MessageRow } from './rows.ts';
import { countErasure } from './unread.ts';

/** A backlog is erased in turns that let reads through. They do not see it meanwhile. */
export const ROWS_A_TURN = 500;

/** Replies carry a copy of what they quote, which must not outlive it. */
export function eraseQuotedCopies(batch: Batch, id: string): void {
  const { store } = batch;
  for (const reply of store.db.all<MessageRow>(`SELECT ${MESSAGE_COLUMNS} FROM messages m WHERE quote_id = ?`, id)) {
    store.patch(reply, { quote: { id, sender: extraOf(reply).quote?.sender } });
    batch.needsScrub = true;
  }
}

/** Says that a message's text is gone, so that every other copy of it goes too. */
export function reportErased(batch: Batch, row: MessageRow, locator?: string): void {
  eraseQuotedCopies(batch, row.id);
  batch.erased.push({ chat: jidOf(batch.store.peers.of(row.chat)), id: row.id, locator });
  batch.needsScrub = true;
}

/** Leaves a row that says that a message was here. */
export function blank(batch: Batch, row: MessageRow): void {
  countErasure(batch.store, row);
  reportErased(batch, row, extraOf(row).media?.locator);
  batch.store.rewrite(row, { type: 'deleted', text: '', extra: {} });
}

/** Leaves nothing but the tombstones among its amendments. */
export function erase(batch: Batch, row: MessageRow): void {
  const { store } = batch;
  countErasure(store, row);
  store.delete(row);
  dropAmendments(batch, store.peers.of(row.chat), row.id);
  if (row.fromMe) store.db.run('DELETE FROM receipts WHERE target = ?', row.id);
  reportErased(batch, row, extraOf(row).media?.locator);
}

export function dropAmendments(batch: Batch, chat: Peer, target: string): void {
  for (const { key, kind } of batch.store.amendments(chat, target)) {
    if (kind !== 'revoke' && kind !== 'remove') dropAmendment(batch, key);
  }
}

export function dropAmendment(batch: Batch, key: number): void {
  batch.store.db.run('DELETE FROM amendments WHERE key = ?', key);
  batch.needsScrub = true;
}

/** Erases what a chat holds against its clearing or the owner's settings: a turn's worth now, the rest by the sweep. */
export function eraseUnwanted(batch: Batch, chat: Peer): void {
  const { store } = batch;
  const until = batch.retention.excludes(chat) ? Number.MAX_SAFE_INTEGER : chat.state.clearedUntil;
  if (until === undefined) return;
  const rows = store.page(chat, 0, lastSeqAt(until), 'ASC', ROWS_A_TURN).filter(({ at }) => at <= until);
  for (const row of rows) erase(batch, row);
  const more = rows.length === ROWS_A_TURN;
  store.peers.update(chat, { erasing: more || undefined });
  if (more) batch.nextDue = 0;
  for (const { id } of chat.addresses) {
    const sql = "DELETE FROM amendments WHERE pending AND chat = ? AND kind = 'edit' AND at <= ?";
    if (store.db.run(sql, id, until) > 0) batch.needsScrub = true;
  }
}
