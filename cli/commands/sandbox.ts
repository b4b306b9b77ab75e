import { type Command, Option } from 'commander';

export function addSandboxCommands(program: Command): void {
  program
    .command('sandbox')
    .description('rehearse on a local stand-in for WhatsApp, with no phone')
    .option('--dir <dir>', 'the data directory to pair (default: a new temporary one)')
    .option('--history <file>', 'JSON Lines to use as the history, instead of the fictional account')
    .addOption(new Option('--cloud', "stand in for Meta's Cloud API instead").conflicts('history'))
    .action(async (options: { dir?: string; history?: string; cloud?: boolean }, command: Command) => {
      if (options.cloud) return (await import('../cloud-rehearsal.ts')).rehearseCloud(command, options);
      const { rehearse } = await import('../rehearsal.ts');
      await rehearse(command, options);
    });
}
