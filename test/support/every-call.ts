import { cloudSampleCalls } from './sample-calls-cloud.ts';
import { transferSampleCalls } from './sample-calls-transfer.ts';
import { type Fixture, sampleCalls } from './sample-calls.ts';

/** A valid input for every operation that an agent can be given. */
export function everyCall(fixture: Fixture): Record<string, object> {
  const { chat, messageId } = fixture;
  return {
    ...cloudSampleCalls(fixture),
    ...Object.fromEntries(Object.entries(transferSampleCalls).map(([name, sample]) => [name, sample(fixture)])),
    status: {},
    link: {},
    unlink: {},
    pairing_code: { phone_number: fixture.phone },
    inbox: { include_muted: true },
    list_drafts: {},
    list_scheduled: {},
    get_context: { chat, message_id: messageId },
    get_send_status: { message_id: fixture.ownMessageId },
    create_draft: { to: chat, text: 'draft' },
    cancel_draft: { draft_id: 'd00000000' },
    schedule_message: { to: chat, text: 'later', at: new Date(Date.now() + 60_000).toISOString() },
    cancel_scheduled: { message_id: fixture.ownMessageId },
    wait_for_reply: { chat, timeout_seconds: 0 },
    list_chats: {},
    list_contacts: {},
    read_messages: { chat },
    search_messages: { query: 'e', chat },
    search_attachments: {},
    get_events: { cursor: '0' },
    // Last, as these end by taking away what the others need.
    ...sampleCalls(fixture),
  };
}
