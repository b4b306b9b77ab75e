// A morning digest in your own chat, for cron. It marks nothing as read.
import { getSocket, sendMessage } from 'whatsapp-mcp';

const whatsapp = await getSocket({ wait: true });
const { unread, mentions, awaitingReply } = await whatsapp.inbox({ limit: 20 });

const short = (text = '') => text.replace(/\s+/g, ' ').slice(0, 100);
const section = (title, lines) => (lines.length > 0 ? [`*${title}*\n${lines.join('\n')}`] : []);
const sections = [
  ...section(
    'Unread',
    unread.map((chat) => `• ${chat.chatName} (${chat.unread}): ${short(chat.messages.at(-1)?.text)}`),
  ),
  ...section(
    'Mentions',
    mentions.map((mention) => `• ${mention.sender} in ${mention.chatName}: ${short(mention.text)}`),
  ),
  ...section(
    'Waiting for you',
    awaitingReply.map((waiting) => `• ${waiting.chatName}: ${short(waiting.text)}`),
  ),
];

await sendMessage('me', ['Good morning.', ...(sections.length > 0 ? sections : ['Nothing needs you.'])].join('\n\n'));
