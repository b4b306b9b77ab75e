import type { Command } from 'commander';

export function addSandboxCommands(program: Command): void {
  program
    .command('sandbox')
    .description('rehearse on a local stand-in for WhatsApp, with no phone')
    .option('--dir <dir>', 'the data directory to pair (default: a new temporary one)')
    .option('--history <file>', 'JSON Lines to use as the history, instead of the fictional account')
    .action(async (options: { dir?: string; history?: string }, command: Command) => {
      const { rehearse } = await import('../rehearsal.ts');
      await rehearse(command, options);
    });
}
