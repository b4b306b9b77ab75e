import { Agent } from 'node:https';
import { connect } from 'node:net';
import { DEF_MEDIA_HOST, type SocketConfig } from '@whiskeysockets/baileys';
import { WhatsAppError } from '../../errors.ts';
import type { AccountSettings } from '../../settings.ts';

const DOWNLOAD_TIMEOUT_MS = 300_000;
const directFetch = globalThis.fetch;

// Baileys calls the global fetch, and passes a `dispatcher` through untouched. Only the owner's thread is affected.
globalThis.fetch = async (url, init) => {
  const { dispatcher, ...rest } = init ?? {};
  if (!(dispatcher instanceof Network)) return directFetch(url, init);
  const response = await dispatcher.fetch(url as string, rest);
  // Read whole, since Baileys cannot catch a stream that is cut midway.
  return new Response(await response.arrayBuffer(), response);
};

/** Every way out for one account: straight to WhatsApp, through a proxy, or only to a loopback endpoint. */
export class Network {
  readonly socketConfig: Partial<SocketConfig>;
  readonly #mediaOrigin: string | undefined;
  readonly #fetch: typeof fetch;

  private constructor(config: Partial<SocketConfig>, fetcher: typeof fetch, mediaOrigin?: string) {
    this.socketConfig = { ...config, options: { dispatcher: this } as unknown as RequestInit };
    this.#fetch = fetcher;
    this.#mediaOrigin = mediaOrigin;
  }

  static async open({ endpoint, proxy }: AccountSettings): Promise<Network> {
    const config: Partial<SocketConfig> = endpoint ? { waWebSocketUrl: endpoint.socketUrl } : {};
    let fetcher = directFetch;
    if (proxy) {
      const [{ HttpsProxyAgent }, undici] = await Promise.all([import('https-proxy-agent'), import('undici')]);
      const dispatcher = new undici.ProxyAgent(proxy);
      config.agent = config.fetchAgent = new HttpsProxyAgent(proxy);
      fetcher = ((url: string, init: object) => undici.fetch(url, { ...init, dispatcher })) as unknown as typeof fetch;
    }
    if (endpoint) {
      // The uploader always says https and takes its host from the server, so the agent decides where it really goes.
      const { hostname, port } = new URL(endpoint.mediaOrigin);
      const createConnection = () => connect(Number(port), hostname.replace(/[[\]]/g, ''));
      config.fetchAgent = Object.assign(new Agent(), { createConnection });
    }
    return new Network(config, fetcher, endpoint?.mediaOrigin);
  }

  fetch(url: string, init: RequestInit = {}): Promise<Response> {
    const { pathname, search } = new URL(url);
    return this.#fetch(this.#mediaOrigin ? new URL(this.#mediaOrigin).origin + pathname + search : url, {
      ...init,
      signal: init.signal ?? AbortSignal.timeout(DOWNLOAD_TIMEOUT_MS),
      redirect: this.#mediaOrigin ? 'error' : 'follow',
    });
  }

  /** The sender chooses the path, but never the host. */
  async fetchBlob(directPath: string): Promise<Response> {
    if (!directPath.startsWith('/')) {
      throw new WhatsAppError(
        'media_invalid',
        'The message names no valid place for its file.',
        'Ask for it to be sent again.',
      );
    }
    return this.fetch(`https://${DEF_MEDIA_HOST}${directPath}`, { headers: { Origin: 'https://web.whatsapp.com' } });
  }
}
