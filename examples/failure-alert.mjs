// Tells you that a systemd unit failed. failure-alert@.service runs it.
import { hostname } from 'node:os';
import { sendMessage } from 'whatsapp-mcp';

const [unit = 'A unit'] = process.argv.slice(2);
const result = process.env.MONITOR_SERVICE_RESULT;
await sendMessage('me', `${unit} failed on ${hostname()}${result ? ` (${result})` : ''}.`, { timeoutMs: 120_000 });
