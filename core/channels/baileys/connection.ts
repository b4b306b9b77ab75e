import { randomBytes } from 'node:crypto';
import { setImmediate as nextTurn } from 'node:timers/promises';
import makeWASocket, {
  type AuthenticationCreds,
  type BaileysEventMap,
  type BinaryNode,
  Browsers,
  type CacheStore,
  type ChatMutation,
  type GroupMetadata,
  jidNormalizedUser,
  proto,
  type SocketConfig,
  type WASocket,
} from '@whiskeysockets/baileys';
import defaultLogger from '@whiskeysockets/baileys/lib/Utils/logger.js';
import type { WebSocket } from 'ws';
import { notConnected } from '../../errors.ts';
import type { Log } from '../../log.ts';
import type { ChannelHost, SendOutcome } from '../channel.ts';
import { GroupKeyHolders } from './group-keys.ts';
import { Inbound } from './inbound.ts';
import type { Self } from './live.ts';
import type { Network } from './network.ts';
import { Resends } from './resends.ts';
import { outcomeOfAck } from './send-errors.ts';
import { WriteAhead, type WriteAheadHost } from './write-ahead.ts';

/** The end of the offline queue is sometimes never announced. */
const CATCH_UP_LIMIT_MS = 5000;
const GROUP_CACHE_MS = 300_000;
/** Baileys only buffers and merges these, and we have already taken them. */
const CONSUMED_EVENTS = new Set(['messages.upsert', 'chats.update', 'contacts.update']);

// Some of Baileys writes to stdout through this one, whichever logger it is given.
defaultLogger.level = 'silent';

export interface ConnectionOptions extends Omit<WriteAheadHost, 'failed'> {
  host: ChannelHost;
  network: Network;
  version: [number, number, number];
  retryCounts: CacheStore;
  paired(): void;
  changed(): void;
  /** Called once. `storageError` is set when we cut the connection because we could not store what it brought. */
  closed(error: unknown, storageError?: unknown): void;
}

const connectionLost = () => notConnected('The connection to WhatsApp was lost.');

export function selfOf({ me, account }: AuthenticationCreds): Self | undefined {
  return me && account ? { phoneJid: jidNormalizedUser(me.id), lid: me.lid && jidNormalizedUser(me.lid) } : undefined;
}

/** One socket to WhatsApp, from dialling to close. */
export class Connection {
  readonly socket: WASocket;
  readonly creds: AuthenticationCreds;
  open = false;
  caughtUp = false;
  needsPasskey = false;
  #qr: string | undefined;
  #ended = false;
  readonly #options: ConnectionOptions;
  readonly #writeAhead: WriteAhead;
  readonly #resends: Resends;
  readonly #wire: WebSocket;
  readonly #acks = new Map<string, (outcome: SendOutcome) => void>();
  readonly #onEnd = new Set<() => void>();
  readonly #groups = new Map<string, { metadata: GroupMetadata; fetchedAt: number }>();

  constructor(options: ConnectionOptions) {
    const { host, creds } = (this.#options = options);
    this.creds = creds;
    this.#writeAhead = new WriteAhead({ ...options, failed: (error) => this.#fail(error) });
    const inbound = new Inbound(this.#writeAhead, host, () => selfOf(creds));
    const keyHolders = new GroupKeyHolders(this.#writeAhead.keys);
    this.socket = makeWASocket({
      ...options.network.socketConfig,
      version: options.version,
      // Other names are refused when pairing by code or asking for full history.
      browser: Browsers.ubuntu('Chrome'),
      auth: { creds, keys: keyHolders.keys },
      logger: quietLogger(host.log, (action) => inbound.syncAction(action)),
      makeSignalRepository: inbound.makeSignalRepository,
      markOnlineOnConnect: false,
      syncFullHistory: true,
      // The history queue downloads it instead: durably, verified, and without holding up live messages.
      shouldSyncHistoryMessage: () => false,
      msgRetryCounterCache: options.retryCounts,
      cachedGroupMetadata: (jid) => this.#groupMetadata(jid),
      getMessage: async ({ remoteJid, id }) => {
        const wire = remoteJid && id ? host.sentMessage(jidNormalizedUser(remoteJid), id) : undefined;
        return wire && proto.Message.decode(wire);
      },
    });
    // Its five-minute cache would serve a retry to anyone who names the id, even after a revoke.
    if (this.socket.messageRetryManager) this.socket.messageRetryManager.addRecentMessage = () => {};
    this.#wire = (this.socket.ws as unknown as { socket: WebSocket }).socket;
    this.#holdFrames();
    this.#interceptEvents(inbound);
    this.#resends = new Resends(this.socket, this.#writeAhead, options.retryCounts);
    inbound.listenTo(this.socket);
    // Baileys listens for a refused upgrade, which stops ws from giving up, and then does nothing.
    this.#wire.on('unexpected-response', () => this.#wire.terminate());
    this.socket.ws.on('CB:ack,class:message', ({ attrs }: BinaryNode) => {
      keyHolders.answered(attrs.from ?? '', !attrs.error);
      this.#acks.get(attrs.id ?? '')?.(outcomeOfAck(attrs));
    });
    this.socket.ws.on('CB:notification,type:companion_reg_refresh', (node: BinaryNode) =>
      this.#renewPairingSecret(node),
    );
    this.socket.ws.on('CB:notification,type:passkey_prologue_request', () => {
      this.needsPasskey = true;
      options.changed();
    });
  }

  /** Baileys keeps the first pairing secret in all later QR codes, even after WhatsApp has retired it. */
  get qr(): string | undefined {
    return this.#qr?.split(',').with(3, this.creds.advSecretKey).join(',');
  }

  /** Baileys leaves queries hanging for a minute when their socket closes. */
  whileOpen<T>(work: Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      const lost = () => reject(connectionLost());
      if (this.#ended) lost();
      this.#onEnd.add(lost);
      work
        .then(resolve, (error: unknown) => (this.socket.ws.isOpen ? reject(error) : lost()))
        .finally(() => this.#onEnd.delete(lost));
    });
  }

  /** Resolves once what has arrived so far is in the journal. */
  committed(): Promise<void> {
    return this.whileOpen(new Promise((resolve) => this.#writeAhead.hold(resolve)));
  }

  /** For a message whose stanza is being held: calls `committing` just before it leaves, and not at all if it never does. */
  async release(id: string, committing: () => void): Promise<SendOutcome> {
    const leaving = new Promise<{ outcome: Promise<SendOutcome> }>((resolve, reject) => {
      this.#writeAhead.beforeFrames(() => {
        if (!this.socket.ws.isOpen) return reject(connectionLost());
        try {
          committing();
        } catch (error) {
          reject(error);
          // Frames are numbered, so one cannot be left out: the connection goes with it.
          throw error;
        }
        resolve({ outcome: this.#outcomeOf(id) });
      });
    });
    return (await this.whileOpen(leaving)).outcome;
  }

  /** The server's answer to a message, or `unknown` if none comes. */
  #outcomeOf(id: string): Promise<SendOutcome> {
    return new Promise((resolve) => {
      const settle = (outcome: SendOutcome) => {
        clearTimeout(timer);
        this.#acks.delete(id);
        resolve(outcome);
      };
      const timer = setTimeout(settle, this.#options.host.settings.ackSeconds * 1000, { state: 'unknown' });
      this.#acks.set(id, settle);
    });
  }

  /** Cuts the connection without a word more, and without reporting it. */
  destroy(): void {
    this.#ended = true;
    this.open = false;
    this.#writeAhead.discard();
    this.#wire.terminate();
    void this.socket.end(undefined);
    for (const lost of this.#onEnd) lost();
    for (const settle of this.#acks.values()) settle({ state: 'unknown' });
  }

  #fail(storageError: unknown): void {
    if (this.#ended) return;
    this.destroy();
    this.#options.closed(undefined, storageError);
  }

  #holdFrames(): void {
    const write = this.#wire.send.bind(this.#wire);
    this.#wire.send = ((frame: Buffer, written?: () => void) => {
      this.#writeAhead.hold(() => write(frame, () => {}));
      written?.();
    }) as WebSocket['send'];
    // Baileys reports a close only after the closing handshake, which on a dead network takes half a minute.
    this.#wire.close = () => this.#writeAhead.hold(() => this.#wire.terminate());
  }

  #interceptEvents(inbound: Inbound): void {
    const { ev } = this.socket;
    const emit = ev.emit.bind(ev);
    ev.emit = (name, payload) => {
      if (name === 'creds.update') {
        // Baileys announces presence, which silences the phone, whenever an update's name differs from the stored one.
        Object.assign(this.creds, payload);
        this.#writeAhead.saveCreds();
        const delivered = emit('creds.update', { ...(payload as object), me: this.creds.me });
        this.#options.changed();
        return delivered;
      }
      if (name === 'connection.update') this.#update(payload as BaileysEventMap['connection.update']);
      else inbound.event(name, payload);
      if (name === 'group-participants.update' || name === 'groups.update') this.#groups.clear();
      return CONSUMED_EVENTS.has(name) || emit(name, payload);
    };
  }

  #update(update: BaileysEventMap['connection.update']): void {
    if (this.#ended) return;
    if ('qr' in update) this.#qr = update.qr;
    if (update.isNewLogin) this.#options.paired();
    if (update.receivedPendingNotifications) void this.#finishCatchingUp();
    if (update.connection === 'open') {
      this.open = true;
      setTimeout(() => void this.#finishCatchingUp(), CATCH_UP_LIMIT_MS).unref();
    }
    if (update.connection === 'close') {
      this.open = false;
      // A turn later, so that what this turn gathered is committed first.
      setImmediate(() => {
        if (this.#ended) return;
        this.destroy();
        this.#options.closed(update.lastDisconnect?.error);
      });
    }
    this.#options.changed();
  }

  /** Baileys works through the queue a few stanzas a turn, and each leaves a frame, so two quiet turns mean that it is done. */
  async #finishCatchingUp(): Promise<void> {
    for (let quietTurns = 0; quietTurns < 2 && !this.#ended;) {
      const before = this.#writeAhead.framesHeld;
      await nextTurn();
      quietTurns = this.#writeAhead.framesHeld === before ? quietTurns + 1 : 0;
    }
    this.caughtUp = true;
    if (this.#ended) return;
    this.#resends.offlineQueueEnded();
    this.#options.changed();
  }

  #renewPairingSecret({ attrs }: BinaryNode): void {
    const { id = '', from = 's.whatsapp.net', type = '' } = attrs;
    // Baileys' own ack needs an identity, which an unpaired device lacks.
    if (this.creds.me) return;
    this.needsPasskey = false;
    this.socket.sendNode({ tag: 'ack', attrs: { id, to: from, class: 'notification', type } }).catch(() => {});
    this.socket.ev.emit('creds.update', { advSecretKey: randomBytes(32).toString('base64') });
  }

  async #groupMetadata(jid: string): Promise<GroupMetadata> {
    const cached = this.#groups.get(jid);
    if (cached && Date.now() - cached.fetchedAt < GROUP_CACHE_MS) return cached.metadata;
    const metadata = await this.socket.groupMetadata(jid);
    this.#groups.set(jid, { metadata, fetchedAt: Date.now() });
    return metadata;
  }
}

/** Baileys logs stanzas and keys as fields, so only its fixed sentences are kept. */
function quietLogger(log: Log, onSyncAction: (action: ChatMutation) => void): SocketConfig['logger'] {
  // Baileys has no event for a cleared chat, and its others lack the time range, but it traces each app-state change whole.
  const trace = (fields: unknown, message?: string) => {
    if (message === 'processing sync action') onSyncAction((fields as { syncAction: ChatMutation }).syncAction);
  };
  const ignore = () => {};
  const sentence = (fields: unknown, message?: string) => {
    const text = typeof fields === 'string' ? fields : message;
    if (text && !text.includes('DANGER')) log.debug(`baileys: ${text}`);
  };
  const logger = {
    level: 'warn',
    child: () => logger,
    trace,
    debug: ignore,
    info: ignore,
    warn: sentence,
    error: sentence,
  };
  return logger;
}
