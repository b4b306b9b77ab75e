import { z } from 'zod';
import { readConfigFile } from './data-directory.ts';
import { WhatsAppError } from './errors.ts';
import { speechSettings } from './transfer/speech-settings.ts';

const LOOPBACK_HOSTS = new Set(['127.0.0.1', 'localhost', '[::1]']);
const loopbackUrl = z
  .url()
  .refine((url) => LOOPBACK_HOSTS.has(URL.parse(url)?.hostname ?? ''), 'must be a loopback address');

function isTimeZone(zone: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat('en', { timeZone: zone }));
  } catch {
    return false;
  }
}

/** Settings that each account may have its own value for. */
const accountSettings = z.strictObject({
  endpoint: z.strictObject({ socketUrl: loopbackUrl, mediaOrigin: loopbackUrl }).optional(),
  proxy: z.url({ protocol: /^https?$/ }).optional(),
  /** Overrides the WhatsApp Web version that is announced. */
  version: z.tuple([z.int(), z.int(), z.int()]).optional(),
  pacing: z
    .strictObject({
      perMinute: z.number().positive().optional(),
      burst: z.int().positive().optional(),
      firstContactsPerHour: z.int().positive().optional(),
      expirySeconds: z.number().positive().optional(),
    })
    .optional(),
  archive: z
    .strictObject({
      retentionDays: z.number().positive().optional(),
      neverArchive: z.array(z.string()).optional(),
      memoryOnly: z.boolean().optional(),
      mediaCacheMegabytes: z.number().positive().optional(),
    })
    .optional(),
});

const settingsSchema = accountSettings.extend({
  timezone: z.string().refine(isTimeZone, 'must be an IANA time zone, such as Europe/Lisbon').optional(),
  logLevel: z.enum(['off', 'error', 'warn', 'info', 'debug']).default('info'),
  /** How long an owner may stay silent before another process takes over. */
  leaseSeconds: z.number().min(2).default(5),
  /** How long a send waits for WhatsApp's answer before its outcome counts as unknown. */
  ackSeconds: z.number().positive().default(20),
  /** Whether a draft that waits for approval is also put in the owner's own chat. */
  approveFromPhone: z.boolean().default(true),
  speech: speechSettings.optional(),
  // Front ends read and check these themselves.
  send: z.unknown().optional(),
  readOnly: z.unknown().optional(),
  toolsets: z.unknown().optional(),
  grant: z.unknown().optional(),
  pi: z.unknown().optional(),
});

export type AccountSettings = z.output<typeof accountSettings>;
export type Settings = z.output<typeof settingsSchema>;

/** The owner's settings come from the data directory alone, so they never depend on who won the election. */
export function loadSettings(dataDir: string): Settings {
  const parsed = settingsSchema.safeParse(readConfigFile(dataDir));
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues.map(({ path, message }) => [path.join('.'), message].filter(Boolean).join(': '));
  throw new WhatsAppError(
    'bad_setting',
    `config.json in ${dataDir} is not valid (${problems.join('; ')}).`,
    'Correct or remove that setting.',
  );
}
