import { statSync } from 'node:fs';
import { writePrivateFile } from '../data-directory.ts';
import type { Fence } from '../storage/database.ts';
import { type AgentOptions, DEFAULT_GRANT, effectiveGrant, type Grant, grantsFile, readGrants } from './grant.ts';
import { TokenStore } from './tokens.ts';

/** grants.json. It is a plain file so that a front end can list its tools without waiting for an owner. */
export class GrantStore {
  readonly #dataDir: string;
  readonly #file: string;
  readonly #fence: Fence;
  #cached: { version: string; grants: Map<string, Grant> } | undefined;

  constructor(dataDir: string, fence: Fence) {
    this.#dataDir = dataDir;
    this.#file = grantsFile(dataDir);
    this.#fence = fence;
  }

  all(): Map<string, Grant> {
    const stats = statSync(this.#file, { throwIfNoEntry: false });
    const version = `${stats?.ino} ${stats?.mtimeMs}`;
    if (this.#cached?.version !== version) this.#cached = { version, grants: readGrants(this.#dataDir) };
    return this.#cached.grants;
  }

  effective(options: AgentOptions): Grant {
    return effectiveGrant(this.all(), options);
  }

  /** Undefined revokes it. */
  set(name: string, grant: Grant | undefined): void {
    const isNew = name !== DEFAULT_GRANT && !this.all().has(name);
    if (!grant || isNew) new TokenStore(this.#dataDir).forgetGrant(this.#fence, name);
    const grants = { ...Object.fromEntries(this.all()), [name]: grant };
    this.#fence.assertHeld();
    writePrivateFile(this.#file, `${JSON.stringify(grants, null, 2)}\n`);
    this.#cached = undefined;
  }

  allowChat(name: string, jid: string): void {
    const grant = this.all().get(name) ?? {};
    this.set(name, { ...grant, allowTo: [...new Set([...(grant.allowTo ?? []), jid])] });
  }
}
