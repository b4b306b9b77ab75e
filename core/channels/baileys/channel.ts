import {
  ALL_WA_PATCH_NAMES,
  type AuthenticationCreds,
  generateMessageIDV2,
  initAuthCreds,
  jidDecode,
  proto,
  type SignalDataSet,
} from '@whiskeysockets/baileys';
import { asWhatsAppError, codeOf, notConnected } from '../../errors.ts';
import type { Fence } from '../../storage/database.ts';
import { backOff } from '../../waiting.ts';
import type { Channel, ChannelHost, LinkStatus, OutgoingMessage, PreparedMessage } from '../channel.ts';
import { actions, queries } from './actions/index.ts';
import { adoptAuthFolder, type Adoption } from './adopt.ts';
import { Connection, selfOf } from './connection.ts';
import { buildMessage, unseal, updatesFromMessage } from './content/index.ts';
import { disconnectCode, reactTo } from './disconnects.ts';
import { HistoryQueue } from './history-queue.ts';
import { Journal } from './journal.ts';
import type { Live } from './live.ts';
import { Network } from './network.ts';
import { answerOf } from './refusals.ts';
import { retryCountCache } from './retry-counts.ts';
import { SessionStore } from './session-store.ts';
import { currentVersion } from './version.ts';

/** A connection that lasted this long resets the back-off. */
const STABLE_MS = 2000;
const TAKEOVER_WINDOW_MS = 30_000;
const calls = { ...actions, ...queries } as Record<string, (live: Live, args: never) => Promise<unknown>>;

/** Keeps one linked device connected: pairing, reconnecting, and the way in and out for its messages. */
export class BaileysChannel implements Channel {
  readonly name = 'baileys';
  readonly unseal = unseal;
  readonly store: SessionStore;
  readonly #host: ChannelHost;
  readonly #network: Network;
  readonly #history: HistoryQueue;
  readonly #journal: Journal;
  readonly #retryCounts = retryCountCache();
  #fence: Fence | undefined;
  #creds: AuthenticationCreds | undefined;
  #connection: Connection | undefined;
  /** Why there is no connection, once an attempt has failed. */
  #trouble: { hint: string; halted: boolean } | undefined;
  #attempts = 0;
  #connectedAt = 0;
  #retryConflictUntil = Date.now() + TAKEOVER_WINDOW_MS;
  #bootstrap: 'needed' | 'running' | 'done' = 'needed';
  #timer: NodeJS.Timeout | undefined;
  #stopped = false;

  private constructor(host: ChannelHost, network: Network) {
    this.#host = host;
    this.#network = network;
    this.store = new SessionStore(host.paths.session);
    this.#history = new HistoryQueue(this.store, host, network);
    this.#journal = new Journal(this.store, host, this.#history);
    this.#creds = this.store.linkedCreds();
  }

  static async open(host: ChannelHost): Promise<BaileysChannel> {
    return new BaileysChannel(host, await Network.open(host.settings));
  }

  get caughtUp(): boolean {
    return Boolean(this.#connection?.open && this.#connection.caughtUp);
  }

  get qr(): string | undefined {
    return this.#self ? undefined : this.#connection?.qr;
  }

  get #self() {
    return this.#creds && selfOf(this.#creds);
  }

  claim(fence: Fence): void {
    this.store.db.claim((this.#fence = fence));
  }

  start(): void {
    const adoption = this.#host.adoptsFoundLinks ? this.adopt() : undefined;
    if (adoption) this.#host.log.info(`adopted the link in ${adoption.from}. ${adoption.hint}`);
    this.#connectIn(0);
  }

  stop(): void {
    this.#stopped = true;
    this.#disconnect();
    this.#history.stop();
    this.store.db.close();
  }

  resume(): void {
    if (this.#connection || !this.#trouble) return;
    this.#trouble = undefined;
    this.#attempts = 0;
    this.#connectIn(0);
  }

  scrub(): void {
    this.store.db.scrub();
  }

  status(): LinkStatus {
    const self = this.#self;
    const device = self
      ? { jid: self.phoneJid, phone: `+${jidDecode(self.phoneJid)?.user}`, name: this.#creds?.me?.name }
      : null;
    const sync =
      this.#history.progress ??
      (this.#bootstrap === 'running' ? { percent: 99, messages: this.#history.messages } : undefined);
    const common = { linked: Boolean(self), device, sync };
    if (this.#connection?.open) return { state: 'online', ...common, hint: this.#onlineHint(sync) };
    const lastOnlineAt = this.#stopped ? undefined : this.store.note('lastOnlineAt');
    if (this.qr) {
      const hint = this.#connection?.needsPasskey
        ? 'This account asks for a passkey when linking, which whatsapp-mcp cannot do. Linking will not finish.'
        : 'Not linked. On the phone, open WhatsApp > Linked devices > Link a device, and scan the QR from `link` or `whatsapp-mcp pair`.';
      return {
        state: 'qr_pending',
        ...common,
        hint,
        lastOnlineAt,
        passkey: this.#connection?.needsPasskey || undefined,
      };
    }
    if (this.#trouble) return { state: 'closed', ...common, ...this.#trouble, lastOnlineAt };
    return { state: 'starting', ...common, hint: 'Connecting to WhatsApp.', lastOnlineAt };
  }

  async pairingCode(phone: string): Promise<string> {
    if (!this.qr || !this.#connection) throw notConnected(this.status().hint);
    return this.#connection.socket.requestPairingCode(phone);
  }

  newMessageId(): string {
    return generateMessageIDV2(this.#creds?.me?.id);
  }

  async prepare(outgoing: OutgoingMessage): Promise<PreparedMessage> {
    const [live, connection] = this.#live();
    const { info, relay } = await connection.whileOpen(buildMessage(live, outgoing));
    const message = info.message ?? {};
    return {
      updates: updatesFromMessage(info, live.self, 'live'),
      wire: proto.Message.encode(message).finish(),
      async transmit(committing) {
        await connection.whileOpen(
          connection.socket.relayMessage(outgoing.chat, message, { ...relay, messageId: outgoing.id }),
        );
        return connection.release(outgoing.id, committing);
      },
    };
  }

  async perform(name: string, args: unknown): Promise<unknown> {
    if (name === 'unlink' && !this.#connection?.open) {
      this.#forgetLink();
      return { phoneTold: false };
    }
    const [live, connection] = this.#live();
    const result = await answerOf(async () => calls[name]?.(live, args as never), {
      patient: name === 'downloadMedia',
    });
    // What the call's own echo brought is in the archive before the caller reads it back.
    await connection.committed().catch(() => {});
    return result;
  }

  /** Takes over the link in another tool's auth folder. Without `from`, it looks in the data directory. */
  adopt(from?: string): Adoption | undefined {
    const replace = (creds: AuthenticationCreds, keys: SignalDataSet) => {
      this.#disconnect();
      this.store.db.writeDurably(() => {
        this.store.db.exec('DELETE FROM keys');
        this.store.setKeys(keys);
        this.store.setNote('creds', creds);
      });
      this.#reconnect();
    };
    return adoptAuthFolder({ dataDir: this.#host.dataDir, linked: Boolean(this.#self), replace }, from);
  }

  #reconnect(): void {
    this.#connectIn(0);
    this.#creds = this.store.linkedCreds();
    this.#trouble = undefined;
    this.#host.changed();
  }

  #live(): [Live, Connection] {
    const [connection, self] = [this.#connection, this.#self];
    if (!connection?.open || !self) throw notConnected(this.status().hint);
    const live: Live = {
      socket: connection.socket,
      self,
      apply: (updates) => this.#host.store(updates),
      fetchBlob: (directPath) => this.#network.fetchBlob(directPath),
      historyAnswer: (timeoutMs) => this.#history.nextAnswer(timeoutMs),
      reconnect: () => this.#reconnect(),
      forgetLink: () => this.#forgetLink(),
    };
    return [live, connection];
  }

  #onlineHint(sync: LinkStatus['sync']): string {
    if (sync)
      return `Connected. The phone is still sending history (${sync.percent}%), so older messages may be missing.`;
    const { overdue } = this.#history;
    return overdue
      ? `Connected. ${overdue} part(s) of the history could not be downloaded yet, and are retried.`
      : 'Connected.';
  }

  #disconnect(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    if (this.#connection?.caughtUp) this.#noteLastOnline();
    this.#connection?.destroy();
    this.#connection = undefined;
  }

  #noteLastOnline(): void {
    try {
      this.store.setNote('lastOnlineAt', Date.now());
    } catch {
      // The time of the last stored message stands in for it.
    }
  }

  #forgetLink(): void {
    if (!this.#self) return;
    this.#history.stop();
    this.#disconnect();
    try {
      this.store.eraseKeys();
      this.#reconnect();
    } catch (error) {
      this.#storageFailed(error);
    }
  }

  #connectIn(delayMs: number, refreshVersion = false): void {
    this.#disconnect();
    if (this.#stopped) return;
    const timer = (this.#timer = setTimeout(async () => {
      try {
        const version =
          this.#host.settings.version ?? (await currentVersion(this.store, this.#network, refreshVersion));
        if (this.#timer === timer) this.#connect(version);
      } catch (error) {
        this.#storageFailed(error);
      }
    }, delayMs));
  }

  #connect(version: [number, number, number]): void {
    const fence = this.#fence;
    if (!fence) return;
    fence.assertHeld();
    const creds = (this.#creds = this.store.linkedCreds() ?? initAuthCreds());
    const self = selfOf(creds);
    if (self && !this.#host.identify({ ...self, name: creds.me?.name })) return;
    this.#journal.replay();
    if (self) this.#history.start(self);
    this.#bootstrap = this.store.note('bootstrapped') ? 'done' : 'needed';
    this.#connectedAt = Date.now();
    const connection: Connection = (this.#connection = new Connection({
      host: this.#host,
      store: this.store,
      journal: this.#journal,
      network: this.#network,
      retryCounts: this.#retryCounts,
      fence,
      creds,
      version,
      paired: () => this.#history.expect(),
      changed: () => this.#changed(connection),
      closed: (error, storageError) =>
        storageError ? this.#storageFailed(storageError) : this.#closed(connection, error),
    }));
  }

  #changed(connection: Connection): void {
    if (connection !== this.#connection) return;
    if (connection.open || connection.qr) this.#trouble = undefined;
    if (connection.open && this.#bootstrap === 'needed' && connection.creds.myAppStateKeyId)
      void this.#fetchInitialState(connection);
    this.#host.changed();
  }

  /** Saved names, groups and chat settings do not all come with the history. */
  async #fetchInitialState(connection: Connection): Promise<void> {
    const { socket } = connection;
    this.#bootstrap = 'running';
    try {
      await connection.whileOpen(
        Promise.all([socket.groupFetchAllParticipating(), socket.resyncAppState(ALL_WA_PATCH_NAMES, true)]),
      );
      await connection.committed();
      this.store.setNote('bootstrapped', true);
    } catch {
      this.#host.log.warn('groups and app state could not be fetched; the next connection tries again');
    }
    if (connection !== this.#connection) return;
    this.#bootstrap = 'done';
    this.#host.changed();
  }

  #closed(connection: Connection, error: unknown): void {
    const code = disconnectCode(error);
    const mayRetryConflict = Date.now() < this.#retryConflictUntil;
    const reaction = reactTo(code, { linked: Boolean(this.#self), pairing: Boolean(connection.qr), mayRetryConflict });
    this.#host.log.info(`disconnected with ${code}: ${reaction.action}`);
    if (code === 440) this.#retryConflictUntil = 0;
    if (Date.now() - this.#connectedAt > STABLE_MS) this.#attempts = 0;
    // WhatsApp was reachable a moment ago, so a few seconds is the longest that is worth waiting.
    else if (connection.caughtUp) this.#attempts = Math.min(this.#attempts, 3);
    this.#disconnect();
    if (reaction.action === 'halt') this.#trouble = { hint: reaction.hint, halted: true };
    else if (reaction.action === 'forget-link') this.#forgetLink();
    else if (reaction.action === 'reconnect') this.#connectIn(0);
    else
      this.#retry(
        `The connection to WhatsApp is down (${code}), and is being retried.`,
        reaction.action === 'refresh-version',
      );
    this.#host.changed();
  }

  #retry(hint: string, refreshVersion = false): void {
    this.#trouble = { hint, halted: false };
    this.#connectIn(backOff(this.#attempts++, 200, 60_000), refreshVersion);
  }

  /** Staying away leaves messages queued at WhatsApp, which is the only safe place for them. */
  #storageFailed(error: unknown): void {
    if (this.#stopped) return;
    if (codeOf(error) === 'owner_changed') return this.#disconnect();
    const { code, message } = asWhatsAppError(error);
    this.#host.log.error(`disconnected because storing failed (${code})`);
    this.#retry(message);
    this.#host.changed();
  }
}
