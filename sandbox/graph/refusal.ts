import type { z } from 'zod';

/** An error in the Graph API's form. */
export class Refusal extends Error {
  readonly code: number;
  readonly status: number;

  constructor(code: number, details: string, status = 400) {
    super(details);
    this.code = code;
    this.status = status;
  }

  toJSON() {
    const { code, message } = this;
    const error_data = { messaging_product: 'whatsapp', details: message };
    return { code, message: `(#${code}) ${message}`, type: 'OAuthException', error_data };
  }
}

export function check<Schema extends z.ZodType>(schema: Schema, value: unknown): z.output<Schema> {
  const { data, error } = schema.safeParse(value);
  if (!error) return data;
  throw new Refusal(100, error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`).join('; '));
}

export function unknownObject(id: string): Refusal {
  return new Refusal(100, `The object ${id} does not exist, or this token may not use it`);
}

let serial = 900_000_000_000_000;
export const newId = (): string => String(++serial);
