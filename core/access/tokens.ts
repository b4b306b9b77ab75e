import { createHash, randomBytes } from 'node:crypto';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { readJsonFile, writePrivateFile } from '../data-directory.ts';
import type { Fence } from '../storage/database.ts';

/** What the owner decides when letting a client in. */
export interface Terms {
  grant: string;
  expiresAt?: number;
  /** The client is never asked to approve its own sends. */
  ownerApproves?: boolean;
}

export interface Token extends Terms {
  id: string;
  label?: string;
  createdAt: number;
  hash: string;
  /** An OAuth client's secrets rotate under one id. */
  oauth?: { clientHash: string; redirectUri: string; accessExpiresAt: number; refreshHash: string; spent: string[] };
}

/** An OAuth client's request to be let in. */
export interface Consent {
  /** The short code that the owner reads in the browser. It opens nothing. */
  code: string;
  /** Of the authorization code, which the browser is handed once the owner agrees. */
  hash: string;
  clientHash: string;
  clientName: string;
  redirectUri: string;
  state?: string;
  challenge: string;
  expiresAt: number;
  decision?: Terms | 'denied';
  /** Set once the authorization code has been used. */
  tokenId?: string;
}

export interface Credentials {
  tokens: Token[];
  consents: Consent[];
}

export const tokensFile = (dataDir: string) => join(dataDir, 'tokens.json');
/** Secrets are 256 random bits, so a fast hash is enough and comparing hashes gives nothing away. */
export const hashOf = (secret: string) => createHash('sha256').update(secret).digest('hex');
export const newTokenId = () => randomBytes(6).toString('hex');
export const newSecret = (id: string) => `wamcp_${id}_${randomBytes(32).toString('hex')}`;
export const idIn = (secret: string) => secret.split('_')[1];
export const isCurrent = ({ expiresAt = Infinity }: { expiresAt?: number }) => Date.now() < expiresAt;

/** tokens.json. Only the owner writes it; an HTTP server checks each request against it without a round trip. */
export class TokenStore {
  readonly #file: string;
  #cached: { version: string; credentials: Credentials } | undefined;

  constructor(dataDir: string) {
    this.#file = tokensFile(dataDir);
  }

  read(): Credentials {
    const stats = statSync(this.#file, { throwIfNoEntry: false });
    const version = `${stats?.ino} ${stats?.mtimeMs} ${stats?.size}`;
    if (this.#cached?.version !== version) {
      const stored = readJsonFile(this.#file) as Partial<Credentials> | undefined;
      this.#cached = { version, credentials: { tokens: [], consents: [], ...stored } };
    }
    return this.#cached.credentials;
  }

  token(id: string | undefined): Token | undefined {
    return this.read().tokens.find((token) => token.id === id);
  }

  consent(authorizationCode: string): Consent | undefined {
    const hash = hashOf(authorizationCode);
    return this.read().consents.find((consent) => consent.hash === hash && isCurrent(consent));
  }

  /** Whatever has expired is dropped on the way. */
  update<Result>(fence: Fence, change: (credentials: Credentials) => Result): Result {
    const { tokens, consents } = structuredClone(this.read());
    const credentials = { tokens: tokens.filter(isCurrent), consents: consents.filter(isCurrent) };
    const result = change(credentials);
    fence.assertHeld();
    writePrivateFile(this.#file, `${JSON.stringify(credentials, null, 2)}\n`);
    this.#cached = undefined;
    return result;
  }

  /** So that nothing issued for a grant works for a later one of the same name. */
  forgetGrant(fence: Fence, name: string): void {
    const { tokens, consents } = this.read();
    const kept = {
      tokens: tokens.filter(({ grant }) => grant !== name),
      consents: consents.filter(({ decision }) => typeof decision !== 'object' || decision.grant !== name),
    };
    if (kept.tokens.length < tokens.length || kept.consents.length < consents.length)
      this.update(fence, (credentials) => Object.assign(credentials, kept));
  }
}
