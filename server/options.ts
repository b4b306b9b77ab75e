import type { AgentOptions } from '../core/access/grant.ts';
import type { BridgeClient } from '../core/bridge/client.ts';
import { toolsFor } from '../core/front-end/tools.ts';

export interface McpOptions {
  client: BridgeClient;
  dataDir: string;
  agent: AgentOptions;
}

export function offers({ dataDir, agent }: McpOptions, operation: string): boolean {
  return toolsFor(dataDir, agent).some(({ name }) => name === operation);
}
