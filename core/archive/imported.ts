import { wrote } from './amendments.ts';
import type { Batch } from './batch.ts';
import { erase } from './erasure.ts';
import { fold } from './fold.ts';
import type { Peer } from './peers.ts';
import { extraOf, firstSeqAt, lastSeqAt, MESSAGE_COLUMNS, type MessageRow } from './rows.ts';
import type { Content, Envelope } from './store.ts';
import type { MessageType } from './updates.ts';

const MINUTE_MS = 60_000;
const ROWS_IN_A_MINUTE = 1000;

/** A person or chat that is known only by a name in an export. */
export function isImportedJid(jid: string): boolean {
  return jid.endsWith('@imported');
}

/** An export writes a mention as a name or as a number. */
function comparable(text: string): string {
  return fold(text.replace(/@\u2068[^\u2069]*\u2069|@\d{5,}/g, '@'));
}

function family(type: MessageType): string {
  if (type === 'notice' || type === 'call') return 'notice';
  return type === 'text' || type === 'album' ? type : 'attachment';
}

/**
 * A synced message takes the place of one imported copy. An export has no ids, often no seconds, and may not say what an
 * attachment was, so the copy is told by its minute, its side and as much of its content as there is.
 */
export function replaceImportedCopy(batch: Batch, chat: Peer, envelope: Envelope, content: Content): void {
  const minute = envelope.at - (envelope.at % MINUTE_MS);
  const imported = batch.store
    .page(chat, firstSeqAt(minute), lastSeqAt(minute + MINUTE_MS - 1), 'ASC', ROWS_IN_A_MINUTE)
    .filter((row) => extraOf(row).importId !== undefined && row.fromMe === envelope.fromMe);
  const alike = imported.filter(({ type }) => family(type) === family(content.type));
  const sameText = (content.text ? imported : alike).filter(
    ({ text }) => comparable(text) === comparable(content.text),
  );
  const copy =
    sameText.find((row) => wrote(batch, envelope.sender, row)) ??
    sameText[0] ??
    (content.type === 'text' ? undefined : (alike.find(({ type }) => type === content.type) ?? alike[0])) ??
    // With several to choose from, the wrong one might go.
    (content.type === 'deleted' && imported.length === 1 ? imported[0] : undefined);
  if (!copy) return;
  // The imported file is kept, as WhatsApp may no longer have it.
  const { media, transcript } = extraOf(copy);
  const inherits = media?.locator && content.extra.media && content.type === copy.type;
  if (inherits) Object.assign(content.extra, { media: { ...content.extra.media, locator: media.locator }, transcript });
  erase(batch, inherits ? { ...copy, extra: null } : copy);
}

/** Returns how many messages went. */
export function eraseImport(batch: Batch, importId: string, limit: number): number {
  const sql = `SELECT ${MESSAGE_COLUMNS} FROM messages m WHERE import_id = ? LIMIT ?`;
  const rows = batch.store.db.all<MessageRow>(sql, importId, limit);
  for (const row of rows) erase(batch, row);
  return rows.length;
}
