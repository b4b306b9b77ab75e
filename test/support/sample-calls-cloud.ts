/** A valid input for each operation in core/operations/templates.ts, in an order in which they all succeed. */
export function cloudSampleCalls({ chat }: { chat: string }) {
  const name = 'sample';
  return {
    send_choices: { to: chat, text: 'Tea?', choices: ['Yes', 'No'] },
    update_business_profile: { about: 'Sample' },
    create_template: { name, language: 'en', category: 'utility', body: 'Hello {{1}}.', examples: ['Dana'] },
    list_templates: {},
    edit_template: { name, footer: 'Sample' },
    send_template: { to: chat, name, parameters: ['Dana'] },
    delete_template: { name },
  };
}
