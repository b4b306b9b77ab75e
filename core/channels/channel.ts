import type { Unseal, Update } from '../archive/updates.ts';
import type { OutgoingContent } from '../outbox/content.ts';
import type { actions, queries } from './baileys/actions/index.ts';

export type ChannelName = 'baileys' | 'cloud';

export type Actions = typeof actions;
export type Queries = typeof queries;
export type ArgumentsOf<Call> = Call extends (live: never, args: infer Arguments) => unknown ? Arguments : never;
export type ResultOf<Call> = Call extends (...args: never[]) => infer Result ? Awaited<Result> : never;

export interface LinkStatus {
  state: 'starting' | 'qr_pending' | 'online' | 'closed';
  linked: boolean;
  device: { jid: string; phone: string; name?: string } | null;
  /** What the state means, and what to do about it. */
  hint: string;
  /** Present while the phone is still sending history. */
  sync?: { percent: number; messages: number };
}

export interface OutgoingMessage {
  id: string;
  chat: string;
  content: OutgoingContent;
  /** The chat's disappearing-message timer. */
  timerSeconds?: number;
}

export type SendOutcome =
  | { state: 'accepted'; /** Set when the channel names messages itself. */ id?: string }
  | { state: 'failed'; reason: string }
  | { state: 'unknown' };

/** A message that is built and uploaded. Nobody has seen it yet. */
export interface PreparedMessage {
  /** What the archive learns once it goes out. */
  updates: Update[];
  /** What `ChannelHost.sentMessage` hands back when a recipient asks for it again. */
  wire?: Uint8Array;
  /** Calls `committing` right before the first byte leaves. If it throws without having called it, nothing left. */
  transmit(committing: () => void): Promise<SendOutcome>;
}

/** One account's connection. Only a channel knows a protocol. */
export interface Channel {
  readonly name: ChannelName;
  readonly unseal?: Unseal;
  /** True once what queued up while nobody was connected has been stored. */
  readonly caughtUp: boolean;
  /** The current pairing QR's text. */
  readonly qr: string | undefined;
  start(): void;
  /** Cuts the connection at once. */
  stop(): void;
  status(): LinkStatus;
  /** Connects again after the channel has stopped by itself. */
  resume(): void;
  pairingCode(phone: string): Promise<string>;
  newMessageId(): string;
  prepare(message: OutgoingMessage): Promise<PreparedMessage>;
  /** Runs one of `Actions` or `Queries`. */
  perform(name: string, args: unknown): Promise<unknown>;
  /** Removes erased text from the channel's own files. */
  scrub(): void;
}
