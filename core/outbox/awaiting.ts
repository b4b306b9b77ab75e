import { WhatsAppError } from '../errors.ts';
import type { Account } from '../owner/account.ts';
import type { OutboxRow } from './outbox.ts';
import type { SendReport } from './send-report.ts';

/** Some hosts give up on a call after 5 s. */
export const AGENT_WAIT_MS = 3500;
/** A receipt often settles an unknown send within moments of reconnecting. */
const RECEIPT_GRACE_MS = 4000;

export interface Patience {
  signal: AbortSignal;
  /** Until when an agent waits. Without it the caller waits to the end, and giving up cancels the send. */
  deadline?: number;
}

const isDue = (state: OutboxRow['state'], sendAt: number | null) => state === 'queued' && (sendAt ?? 0) <= Date.now();

/** Waits for a request's messages, and throws unless each was accepted or, for an agent, is still on its way. */
export async function awaitSend(
  account: Account,
  request: string,
  { signal, deadline }: Patience,
): Promise<[SendReport, ...SendReport[]]> {
  const { outbox, sender, changes } = account;
  const none =
    (...states: OutboxRow['state'][]) =>
    () =>
      !outbox.forRequest(request).some(({ state }) => states.includes(state));
  const timeLeft = () => (deadline ?? Infinity) - Date.now();
  const leave = sender.attend(request);
  try {
    if ((outbox.forRequest(request)[0]?.send_at ?? 0) <= Date.now()) {
      const unreachable = () => deadline === undefined && account.unreachable() !== undefined;
      // An answer that cannot be stored, as on a full disk, must not keep its caller waiting for ever.
      const overdue = ({ state, sent_at }: OutboxRow) =>
        state === 'sending' && Date.now() > (sent_at ?? Infinity) + account.settings.ackSeconds * 1000;
      const finished = () => none('queued', 'sending')() || outbox.forRequest(request).some(overdue);
      await changes.until(() => finished() || unreachable(), timeLeft(), signal);
      // The same request may have been asked again meanwhile, by a caller who still wants it.
      if (deadline === undefined && (unreachable() || sender.attendees(request) === 1)) {
        const reason = account.unreachable()?.reason.replace(/\.$/, '') ?? 'its caller gave up waiting';
        outbox.withdraw(outbox.forRequest(request), reason);
      }
      await changes.until(none('sending', 'unknown'), Math.min(RECEIPT_GRACE_MS, timeLeft()));
    }
  } finally {
    leave();
  }

  const rows = outbox.forRequest(request);
  const [first, ...rest] = rows.map((row) => outbox.report(row));
  if (!first) throw new Error('The send left no record');
  const unsure = rows.find(
    ({ state, send_at }) =>
      state === 'unknown' || (deadline === undefined && (state === 'sending' || isDue(state, send_at))),
  );
  const failed = rows.find(({ state }) => state === 'failed');
  const all = rest.length > 0 ? { messages: [first, ...rest] } : {};
  if (unsure) {
    throw new WhatsAppError(
      'outcome_unknown',
      `The message may or may not have gone out: ${unsure.reason ?? 'WhatsApp has not answered yet'}.`,
      'Do not send it again. `get_send_status` will show it as delivered if it did.',
      { changed: 'unknown', chat: unsure.chat, messageId: unsure.message_id, state: 'unknown', ...all },
    );
  }
  if (failed) {
    const changed = rows.every(({ state }) => state === 'failed') ? 'no' : 'yes';
    const next = changed === 'no' ? 'Nothing was sent.' : 'The other messages of this call were sent.';
    const details = { changed, chat: failed.chat, messageId: failed.message_id, state: 'failed', ...all } as const;
    throw new WhatsAppError('send_failed', `The message was not sent: ${failed.reason}.`, next, details);
  }
  return [first, ...rest];
}
