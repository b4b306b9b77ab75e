// Sends one message and exits: node send.mjs "+1 202 555 0101" "On my way"
import { sendMessage } from 'whatsapp-mcp';

const [to = 'me', text = 'Hello from a script'] = process.argv.slice(2);
const { messageId, state } = await sendMessage(to, text);
console.log(`${messageId} ${state}`);
