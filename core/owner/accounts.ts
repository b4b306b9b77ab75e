import { DEFAULT_ACCOUNT } from '../data-directory.ts';
import { asWhatsAppError } from '../errors.ts';
import { Account } from './account.ts';
import type { Owner } from './owner.ts';

/** The owner's accounts. One that failed to open is tried again by the next call that needs it. */
export class Accounts {
  readonly #owner: Owner;
  readonly #opening = new Map<string, Promise<Account>>();
  readonly #open = new Map<string, Account>();
  #closed = false;

  constructor(owner: Owner) {
    this.#owner = owner;
  }

  get open(): Account[] {
    return [...this.#open.values()];
  }

  get(name = DEFAULT_ACCOUNT): Promise<Account> {
    return this.#opening.get(name) ?? this.#start(name, Promise.resolve());
  }

  /** Closes the account's files for `whileClosed`. Calls wait until it is open again. */
  async reopen(name: string, whileClosed: () => void | Promise<void>): Promise<Account> {
    const done = this.get(name).then((account) => {
      this.#open.delete(name);
      account.close();
      this.#owner.seat.assertHeld();
      return whileClosed();
    });
    const [outcome, account] = await Promise.allSettled([
      done,
      this.#start(
        name,
        done.catch(() => {}),
      ),
    ]);
    if (outcome.status === 'rejected') throw outcome.reason;
    if (account.status === 'rejected') throw account.reason;
    return account.value;
  }

  close(): void {
    this.#closed = true;
    for (const account of this.open) account.close();
  }

  #start(name: string, after: Promise<unknown>): Promise<Account> {
    const opening = after.then(async () => {
      const account = await Account.open(this.#owner, name, this.#owner.settings);
      if (this.#closed) account.close();
      else this.#open.set(name, account);
      this.#owner.statusChanged();
      return account;
    });
    this.#opening.set(name, opening);
    opening.catch((error: unknown) => {
      this.#opening.delete(name);
      this.#owner.log.error(`account ${name} did not open (${asWhatsAppError(error).code})`);
    });
    return opening;
  }
}
