import { businessOperations } from './business.ts';
import { channelOperations } from './channels.ts';
import { chatOperations } from './chats.ts';
import { contactOperations } from './contacts.ts';
import { groupOperations } from './groups.ts';
import { messagingOperations } from './messaging.ts';
import { profileOperations } from './profile.ts';
import { templateOperations } from './templates.ts';

/** The operations outside the default toolset that act on WhatsApp itself. */
export const toolsetOperations = [
  ...messagingOperations,
  ...chatOperations,
  ...contactOperations,
  ...groupOperations,
  ...profileOperations,
  ...channelOperations,
  ...businessOperations,
  ...templateOperations,
] as const;
