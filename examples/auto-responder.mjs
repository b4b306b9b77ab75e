// Tells each person who writes, once a day, that you are away: node auto-responder.mjs "Back on Monday."
import { events, sendMessage } from 'whatsapp-mcp';

const reply = process.argv[2] ?? 'I am away, and will answer when I am back.';

for await (const { chat, at } of events({ consumer: 'auto-responder', types: ['message.received'] })) {
  const isPerson = chat?.endsWith('@s.whatsapp.net') || chat?.endsWith('@lid');
  if (!isPerson) continue;
  // The request id makes this safe after a crash, and stops two responders from talking to each other.
  await sendMessage(chat, reply, { request_id: `away:${chat}:${at.slice(0, 10)}` }).catch((error) =>
    console.error(error.message),
  );
}
