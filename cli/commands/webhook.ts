import type { Command } from 'commander';
import type { InputOf } from '../../core/operations/catalogue.ts';
import { listed, repeated } from '../option-values.ts';
import { hint, printLine, printTable, show } from '../output.ts';
import { callOwner } from '../session.ts';

export function addWebhookCommands(program: Command): void {
  const webhook = program.command('webhook').description('post events to your own server');
  webhook
    .command('add')
    .description('post events to a URL from now on')
    .argument('<url>')
    .option('--types <types>', 'only these, such as message.received,call', listed)
    .option('--chats <chat>', 'only this chat (repeatable)', repeated)
    .action(async (url: string, options: Omit<InputOf<'add_webhook'>, 'url'>, command: Command) => {
      const result = await callOwner(command, 'add_webhook', { url, ...options });
      show(command, result, () => {
        hint(`Added ${result.id}. Events are posted while a daemon runs. Its secret, shown only now:`);
        printLine(result.secret);
      });
    });
  webhook
    .command('list', { isDefault: true })
    .description('show the webhooks')
    .action(async (_, command: Command) => {
      const result = await callOwner(command, 'list_webhooks', {});
      const rows = result.webhooks.map(({ id, url, types, failing }) => [
        id,
        failing ? `failing: ${failing}` : 'ok',
        types?.join(',') ?? 'all',
        url,
      ]);
      show(command, result, () => printTable(['id', 'state', 'types', 'url'], rows));
    });
  webhook
    .command('remove')
    .description('stop posting to one')
    .argument('<id>')
    .action(async (id: string, _, command: Command) => {
      show(command, await callOwner(command, 'remove_webhook', { id }), () => printLine(`Removed ${id}.`));
    });
}
