import type { Command } from 'commander';
import { type AgentFlags, agentOptions } from '../../core/front-end/settings.ts';
import { TOOLSETS } from '../../core/operations/operation.ts';
import { dataDirOf } from '../session.ts';

export function addServeCommands(program: Command): void {
  program
    .command('serve')
    .description('serve MCP over stdio')
    .option('--send <policy>', 'for chats other than your own: ask (the default), allow or deny')
    .option('--read-only', 'offer no tool that changes anything')
    .option('--toolsets <names>', `add toolsets: all, or any of ${TOOLSETS.slice(1).join(', ')}`)
    .action(async (_, command: Command) => {
      const dataDir = dataDirOf(command);
      const agent = agentOptions(dataDir, command.optsWithGlobals<AgentFlags>());
      const { serveStdio } = await import('../../server/stdio.ts');
      await serveStdio(dataDir, agent);
    });
}
