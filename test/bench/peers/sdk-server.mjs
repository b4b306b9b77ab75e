// The usual shape of a WhatsApp MCP server: unbundled, on the SDK, importing Baileys at start. Its tools do nothing.
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import '@whiskeysockets/baileys';
import { z } from 'zod';

const server = new McpServer({ name: 'baseline', version: '1' });
for (let index = 0; index < 13; index++) {
  const inputSchema = { chat: z.string().optional(), limit: z.number().optional() };
  server.registerTool(`tool_${index}`, { description: 'Does nothing.', inputSchema }, () => ({
    content: [{ type: 'text', text: '{}' }],
  }));
}
await server.connect(new StdioServerTransport());
