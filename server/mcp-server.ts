import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import {
  CallToolRequestSchema,
  ListToolsRequestSchema,
  type RequestId,
  type Tool,
} from '@modelcontextprotocol/sdk/types.js';
import type { CallOptions } from '../core/bridge/client.ts';
import { FleetClient } from '../core/fleet/client.ts';
import { INSTRUCTIONS, TOOL_PREFIX, toolResult, toolsFor } from '../core/front-end/tools.ts';
import type { ManifestEntry } from '../core/operations/manifest.ts';
import { VERSION } from '../core/version.ts';
import type { McpOptions } from './options.ts';
import { addPrompts } from './prompts.ts';
import { addResources } from './resources.ts';

/** One agent's MCP server, for any transport. */
export function createMcpServer(options: McpOptions): Server {
  const { client, dataDir, agent } = options;
  const server = new Server(
    { name: 'whatsapp-mcp', version: VERSION },
    {
      capabilities: { tools: { listChanged: true }, resources: { subscribe: true }, prompts: {}, completions: {} },
      instructions: INSTRUCTIONS,
    },
  );
  server.setRequestHandler(ListToolsRequestSchema, async () => ({
    tools: (client instanceof FleetClient ? await client.tools() : toolsFor(dataDir, agent)).map(describeTool),
  }));
  server.setRequestHandler(CallToolRequestSchema, async ({ params }, { signal, requestId }) => {
    const operation = params.name.startsWith(TOOL_PREFIX) ? params.name.slice(TOOL_PREFIX.length) : params.name;
    const onApproval = server.getClientCapabilities()?.elicitation?.form ? askingThrough(server, requestId) : undefined;
    return { ...(await toolResult(client.call(operation, params.arguments, { signal, onApproval }))) };
  });
  addResources(server, options);
  addPrompts(server, options);
  return server;
}

function describeTool({ name, description, kind, inputSchema }: ManifestEntry): Tool {
  const annotations =
    kind === 'read' ? { readOnlyHint: true } : { readOnlyHint: false, destructiveHint: kind === 'irreversible' };
  return { name: TOOL_PREFIX + name, description, inputSchema, annotations };
}

/** No field is required, as some hosts can only answer yes or no. */
function askingThrough(server: Server, relatedRequestId: RequestId): CallOptions['onApproval'] {
  return async ({ text, canAlways }, signal) => {
    const always = { type: 'boolean', title: 'Always allow this chat', default: false } as const;
    const { action, content } = await server.elicitInput(
      { message: text, requestedSchema: { type: 'object', properties: canAlways ? { always } : {} } },
      { signal, relatedRequestId },
    );
    if (action === 'accept') return content?.always === true ? 'always' : 'yes';
    return action === 'decline' ? 'no' : undefined;
  };
}
