import type { Account } from './account.ts';
import type { Owner } from './owner.ts';

/** What the `owner` toolset works with. No grant applies here. */
export interface Internals {
  owner: Owner;
  account: Account;
  dataDir: string;
  /** Every operation that a grant can name. */
  operationNames: string[];
  /** The front end that called. */
  via: string;
  /** Reaches the caller's `onProgress`. */
  progress(value: unknown): void;
  /** Closes the account's files for `whileClosed`, and resolves with the account opened anew. */
  reopenAccount(whileClosed: () => void | Promise<void>): Promise<Account>;
}
