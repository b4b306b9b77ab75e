import { deserialize } from 'node:v8';
import { digestOf } from '../access/effect.ts';
import type { Erased } from '../archive/index.ts';
import type { Update } from '../archive/updates.ts';
import { WhatsAppError } from '../errors.ts';
import type { Account } from '../owner/account.ts';
import type { SqlValue } from '../storage/database.ts';
import { DAY_MS, formatTime } from '../time.ts';
import type { OutgoingContent } from './content.ts';
import type { SendReport, SendState } from './send-report.ts';

const SAME_TEXT_MS = 30_000;
const MAX_QUEUED = 2000;
/** How long a recipient can ask for a message again, and how long a request id is remembered. */
const WIRE_KEPT_MS = 14 * DAY_MS;
const ROWS_KEPT_MS = 90 * DAY_MS;

export interface Send {
  chat: string;
  messages: OutgoingContent[];
  sendAt?: number;
  typingMs?: number;
}

export interface OutboxRow {
  seq: number;
  message_id: string;
  request: string;
  caller: string;
  chat: string;
  digest: string;
  /** `sending` is committed before the first byte leaves, so a successor knows that it may have gone. */
  state: SendState | 'sending';
  reason: string | null;
  first_contact: number;
  /** Its caller waits for it, and it goes out only while they do. */
  attended: number;
  typing_ms: number | null;
  created_at: number;
  send_at: number | null;
  expires_at: number;
  sent_at: number | null;
}

const COLUMNS =
  'seq, message_id, request, caller, chat, digest, state, reason, first_contact, attended, typing_ms, created_at, send_at, expires_at, sent_at';
/** States that a receipt can move a send on from. Meta may report a failure on one device and delivery on another. */
const BEFORE = {
  accepted: "'sending', 'unknown'",
  delivered: "'sending', 'unknown', 'failed', 'accepted'",
  read: "'sending', 'unknown', 'failed', 'accepted', 'delivered'",
};

export const sendDigest = ({ messages, sendAt }: Send) => digestOf([messages, sendAt]);

/** The durable record of every message that is sent. `Sender` works through it. */
export class Outbox {
  readonly #account: Account;

  constructor(account: Account) {
    this.#account = account;
  }

  get #db() {
    return this.#account.archive.db;
  }

  /** What an earlier owner left in flight is never sent again. */
  recover(): void {
    this.#db.write(() => {
      this.#db.run(
        "UPDATE outbox SET state = 'unknown', reason = ? WHERE state = 'sending'",
        'the process that was sending it ended first',
      );
    });
  }

  prune(): void {
    const now = Date.now();
    this.#db.write(() => {
      this.#db.run(
        'UPDATE outbox SET wire = NULL, on_acceptance = NULL WHERE sent_at < ? AND coalesce(wire, on_acceptance) IS NOT NULL',
        now - WIRE_KEPT_MS,
      );
      this.#db.run(
        "DELETE FROM outbox WHERE created_at < ?1 AND expires_at < ?1 AND state != 'queued'",
        now - ROWS_KEPT_MS,
      );
      this.#db.run('DELETE FROM changes WHERE at < ?', now - DAY_MS);
    });
  }

  /** Chooses and stores the message ids. */
  enqueue(send: Send, { caller, request }: { caller: string; request: string }, attended: boolean): string[] {
    const { archive, channel, settings, sender } = this.#account;
    const { chat, messages, sendAt = null, typingMs = null } = send;
    if (
      (this.#db.get<{ count: number }>("SELECT count(*) AS count FROM outbox WHERE state = 'queued'")?.count ?? 0) >=
      MAX_QUEUED
    ) {
      throw new WhatsAppError(
        'queue_full',
        `${MAX_QUEUED} sends are waiting already.`,
        'Wait for them, or cancel some.',
      );
    }
    const now = Date.now();
    const expiresAt = Math.max(sendAt ?? 0, now) + (settings.pacing?.expirySeconds ?? 600) * 1000;
    const isPerson = /@(s\.whatsapp\.net|lid)$/.test(chat) && chat !== archive.self?.phoneJid;
    const firstContact = Number(isPerson && !archive.hasConversation(chat));
    const digest = sendDigest(send);
    return this.#db.write(() => {
      this.#db.onCommit(() => sender.wake());
      // Only attempts that never left can be in the way here.
      this.#db.run("UPDATE outbox SET request = '' WHERE request = ?", request);
      return messages.map((content, index) => {
        const id = channel.newMessageId();
        const target = 'target' in content ? content.target.id : (content.replyTo?.id ?? null);
        this.#db.run(
          `INSERT INTO outbox (message_id, request, caller, chat, content, digest, target_id, amends, state, first_contact, attended,
             typing_ms, created_at, send_at, expires_at) VALUES (?, ?, ?, ?, ?, ?, ?, ?, 'queued', ?, ?, ?, ?, ?, ?)`,

          id,
          request,
          caller,
          chat,
          JSON.stringify(content),
          digest,
          target,
          Number('target' in content),
          firstContact,
          Number(attended),
          index === 0 ? typingMs : null,
          now,
          sendAt,
          expiresAt,
        );
        return id;
      });
    });
  }

  rows(where: string, ...values: SqlValue[]): OutboxRow[] {
    const rows = this.#db.all<OutboxRow>(`SELECT ${COLUMNS} FROM outbox WHERE ${where} ORDER BY seq`, ...values);
    const { leaving } = this.#account.sender;
    for (const row of rows) if (row.seq === leaving && row.state === 'queued') row.state = 'sending';
    return rows;
  }

  forRequest(request: string): OutboxRow[] {
    return this.rows('request = ?', request);
  }

  /** The same caller's identical send to the same chat, if it is recent or still waiting. */
  twinOf(send: Send, caller: string): OutboxRow | undefined {
    const since = Date.now() - SAME_TEXT_MS;
    const aliases = this.#account.archive.aliasesOf(send.chat);
    return this.rows(
      "seq IN (SELECT seq FROM outbox WHERE sent_at > ? UNION ALL SELECT seq FROM outbox WHERE state = 'queued') AND digest = ? AND caller = ? AND state != 'failed'",
      since,
      sendDigest(send),
      caller,
    ).findLast((row) => aliases.includes(row.chat) && !this.#wasUndone(row));
  }

  contentOf({ seq }: OutboxRow): OutgoingContent | undefined {
    const content = this.#db.get<{ content: string | null }>('SELECT content FROM outbox WHERE seq = ?', seq)?.content;
    return content ? (JSON.parse(content) as OutgoingContent) : undefined;
  }

  /** Only the chat that a message went to can ask for it again. */
  wireFor(chat: string, id: string): Uint8Array | undefined {
    const row = this.#db.get<{ chat: string; wire: Uint8Array | null }>(
      'SELECT chat, wire FROM outbox WHERE message_id = ?',
      id,
    );
    return row?.wire && this.#account.archive.aliasesOf(row.chat).includes(chat) ? row.wire : undefined;
  }

  /** Fails those of the rows that have not left yet. */
  withdraw(rows: OutboxRow[], reason: string): void {
    const sql = "UPDATE outbox SET state = 'failed', reason = ?, content = NULL WHERE seq = ? AND state = 'queued'";
    const queued = rows.filter(({ state }) => state === 'queued');
    if (queued.length === 0) return;
    this.#db.write(() => queued.forEach(({ seq }) => this.#db.run(sql, reason, seq)));
    this.#account.staging.sweep();
    this.#account.changes.notify();
  }

  /** Inside the transaction that stores the receipt. */
  settle({ ids, state }: Extract<Update, { kind: 'delivery' }>): void {
    const sql = `UPDATE outbox SET state = ?, reason = NULL WHERE message_id = ? AND state IN (${BEFORE[state]})
      RETURNING seq, wire, on_acceptance`;
    for (const id of ids) {
      const row = this.#db.get<{ seq: number; wire: Uint8Array | null; on_acceptance: Uint8Array | null }>(
        sql,
        state,
        id,
      );
      if (!row) continue;
      this.#db.onCommit(() => this.#account.changes.notify());
      if (!row.on_acceptance) continue;
      this.#account.store(deserialize(row.on_acceptance) as Update[]);
      // That erased every copy that concerns its target, and this one may yet be asked for again.
      this.#db.run('UPDATE outbox SET wire = ?, on_acceptance = NULL WHERE seq = ?', row.wire, row.seq);
    }
  }

  /** A send that had left turned out undeliverable. Its caller may be long gone, so an event tells of it. */
  fail(id: string, reason: string): void {
    const { archive, changes } = this.#account;
    this.#db.writeDurably(() => {
      const row = this.#db.get<{ chat: string; amended: string | null; sent_at: number }>(
        `UPDATE outbox SET state = 'failed', reason = ? WHERE message_id = ? AND state IN ('sending', 'unknown', 'accepted')
           RETURNING chat, iif(amends, target_id, NULL) AS amended, sent_at`,
        reason,
        id,
      );
      if (!row) return;
      const { chat, amended: target, sent_at: at } = row;
      const author = archive.self?.phoneJid ?? '';
      // The only amendment that a channel fails late is a reaction.
      if (target) archive.apply([{ kind: 'reaction', chat, target, author, at: at - (at % 1000), emoji: '' }]);
      else archive.forget(chat, id);
      archive.apply([{ kind: 'event', type: 'message.failed', chat, at: Date.now(), data: { messageId: id, reason } }]);
      this.#db.onCommit(() => changes.notify());
    });
  }

  /** Inside the transaction that erases messages: their text also lives in what was sent, and in edits and replies. */
  erase(messages: Erased[]): void {
    for (const { id } of messages)
      this.#db.run('UPDATE outbox SET wire = NULL WHERE message_id = ?1 OR target_id = ?1', id);
  }

  report(row: OutboxRow): SendReport {
    const { zone } = this.#account;
    const { message_id: messageId, chat, state, reason, send_at: sendAt } = row;
    const timestamp = formatTime(row.sent_at ?? row.created_at, zone);
    const report: SendReport = { chat, messageId, state: state === 'sending' ? 'queued' : state, timestamp };
    if (reason) report.reason = reason;
    if (sendAt) report.sendAt = formatTime(sendAt, zone);
    if (state === 'sending') report.note = 'It has left, and WhatsApp has not answered yet. Do not send it again.';
    if (state === 'queued' && (sendAt ?? 0) <= Date.now()) {
      const sql =
        "SELECT count(*) AS place FROM outbox WHERE state = 'queued' AND seq <= ? AND coalesce(send_at, 0) <= ?";
      report.place = this.#db.get<{ place: number }>(sql, row.seq, Date.now())?.place;
      report.note = 'Not sent yet. It goes out by itself: do not send it again. `get_send_status` tells how it went.';
    }
    return report;
  }

  /** Reacting 👍, then ❤️, then 👍 again is no repeat, and nor is sending again what was just deleted. */
  #wasUndone({ seq, message_id: id }: OutboxRow): boolean {
    const sql =
      'SELECT 1 FROM outbox WHERE seq > ?1 AND target_id IN (?2, (SELECT target_id FROM outbox WHERE seq = ?1)) AND amends';
    return this.#db.get(sql, seq, id) !== undefined;
  }
}
