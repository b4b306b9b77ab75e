import type { proto } from '@whiskeysockets/baileys';

export type ContentKind = keyof proto.IMessage;

export interface Unwrapped {
  content: proto.IMessage;
  /** The field that holds the content. Absent when there is none that this version of the protocol knows. */
  kind: ContentKind | undefined;
  context: proto.IContextInfo | undefined;
  secret: Uint8Array | undefined;
  viewOnce: boolean;
}

interface Body {
  message?: proto.IMessage | null;
  contextInfo?: proto.IContextInfo | null;
  viewOnce?: boolean | null;
}

const MAX_WRAPPERS = 8;
const RIDERS = new Set([
  'messageContextInfo',
  'senderKeyDistributionMessage',
  'fastRatchetKeySenderKeyDistributionMessage',
]);

/** Businesses wrap their buttons and lists as view-once, though phones show them for good. */
const NEVER_VIEW_ONCE = new Set<ContentKind | undefined>([
  'interactiveMessage',
  'buttonsMessage',
  'listMessage',
  'templateMessage',
]);

function kindOf(content: proto.IMessage): ContentKind | undefined {
  return (Object.keys(content) as ContentKind[]).find((key) => content[key] && !RIDERS.has(key));
}

/** Takes off the wrappers round a message, keeping what they said about it. */
export function unwrap(message: proto.IMessage): Unwrapped {
  let content = message;
  let secret: Uint8Array | undefined;
  let wrappedAsViewOnce = false;
  for (let depth = 0; ; depth++) {
    const ownSecret = content.messageContextInfo?.messageSecret;
    if (ownSecret?.length) secret = ownSecret;
    const kind = kindOf(content);
    const body = kind === undefined || kind === 'conversation' ? undefined : (content[kind] as Body);
    if (kind?.startsWith('viewOnce')) wrappedAsViewOnce = true;
    if (body?.message && typeof body.message === 'object' && depth < MAX_WRAPPERS) {
      content = body.message;
      continue;
    }
    const viewOnce = Boolean(body?.viewOnce) || (wrappedAsViewOnce && !NEVER_VIEW_ONCE.has(kind));
    return { content, kind, context: body?.contextInfo ?? undefined, secret, viewOnce };
  }
}
