import { Agent } from 'node:https';
import { connect } from 'node:net';
import makeWASocket, { BufferJSON, initAuthCreds, proto } from '@whiskeysockets/baileys';
import type { Sandbox } from '../../sandbox/index.ts';

// libsignal prints whole sessions through these.
console.info = console.warn = () => {};

const quiet = () => {};
const logger: any = { level: 'silent', child: () => logger };
for (const level of ['trace', 'debug', 'info', 'warn', 'error']) logger[level] = quiet;

export function memoryAuth() {
  const stored = new Map<string, string>();
  const read = (type: string, id: string) => {
    const value = JSON.parse(stored.get(`${type}/${id}`) ?? 'null', BufferJSON.reviver) ?? undefined;
    return value && type === 'app-state-sync-key' ? proto.Message.AppStateSyncKeyData.fromObject(value) : value;
  };
  const keys = {
    get: (type: string, ids: string[]) => Object.fromEntries(ids.map((id) => [id, read(type, id)])),
    set(data: any) {
      for (const type in data) {
        for (const id in data[type]) stored.set(`${type}/${id}`, JSON.stringify(data[type][id], BufferJSON.replacer));
      }
    },
  };
  return { creds: initAuthCreds(), keys };
}

/** Sends each of Baileys' HTTPS requests, whatever its host, to the sandbox in plain HTTP. */
function loopbackOnly(sandbox: Sandbox) {
  const fetchAgent = Object.assign(new Agent(), { createConnection: () => connect(sandbox.port, '127.0.0.1') });
  const dispatch = (request: any, handler: any) =>
    (globalThis as any)[Symbol.for('undici.globalDispatcher.1')].dispatch(
      { ...request, origin: sandbox.endpoint.mediaOrigin },
      handler,
    );
  return { fetchAgent, options: { dispatcher: { dispatch } } as any };
}

/** Unmodified Baileys on the sandbox, with every event that it emits kept. */
export function bareBaileys(sandbox: Sandbox, auth: any = memoryAuth(), config: object = {}) {
  const socket = makeWASocket({
    auth,
    logger,
    waWebSocketUrl: sandbox.endpoint.socketUrl,
    markOnlineOnConnect: false,
    shouldSyncHistoryMessage: () => true,
    appStateMacVerification: { patch: true, snapshot: true },
    retryRequestDelayMs: 0,
    ...loopbackOnly(sandbox),
    ...config,
  });
  const log: Record<string, any[]> = {};
  socket.ev.process((batch) => {
    for (const [name, data] of Object.entries(batch)) (log[name] ??= []).push(data);
  });
  const events = (name: string): any[] => (log[name] ?? []).flat();
  const messages = () => events('messages.upsert').flatMap((upsert) => upsert.messages);
  const event = (name: string, matches: (data: any) => unknown) => sandbox.until(() => events(name).findLast(matches));
  return {
    socket,
    auth,
    events,
    messages,
    event,
    message: (id: string) =>
      sandbox.until(() => messages().find(({ key, messageStubType }) => key.id === id && !messageStubType)),
    qr: async (): Promise<string> => (await event('connection.update', (update) => update.qr)).qr,
    opened: () => event('connection.update', (update) => update.receivedPendingNotifications),
    /** Waits for the close, and gives its code. */
    closed: async (): Promise<number> =>
      (await event('connection.update', (update) => update.lastDisconnect)).lastDisconnect.error?.output.statusCode,
  };
}

export type BareClient = ReturnType<typeof bareBaileys>;

/** Pairs by QR, logs in and waits for the history. */
export async function linkBare(sandbox: Sandbox, config: object = {}): Promise<BareClient> {
  const pairing = bareBaileys(sandbox, memoryAuth(), config);
  await sandbox.scanQr(await pairing.qr());
  await pairing.closed();
  const client = bareBaileys(sandbox, pairing.auth, config);
  await client.event('messaging-history.set', ({ progress }) => progress === 100);
  await sandbox.drained();
  return client;
}
