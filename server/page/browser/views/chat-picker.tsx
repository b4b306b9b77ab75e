import { useState } from 'preact/hooks';
import { useLoaded, useRequests, useSettled } from '../hooks.ts';
import { Field } from '../parts.tsx';

export interface Picked {
  id: string;
  name: string;
}

/** Finds chats by name and hands back their ids, since two chats may share a name. */
export function ChatPicker(props: { title: string; picked: Picked[]; onChange: (picked: Picked[]) => void }) {
  const { call } = useRequests();
  const { title, picked, onChange } = props;
  const [typed, setTyped] = useState('');
  const name = useSettled(typed.trim());
  const { value } = useLoaded(
    async (signal) => (name ? (await call('list_chats', { name, limit: 8 }, signal)).chats : undefined),
    [name],
  );
  const offered = typed ? value?.filter(({ id }) => !picked.some((chat) => chat.id === id)) : undefined;
  const pick = (chat: Picked) => {
    onChange([...picked, chat]);
    setTyped('');
  };
  return (
    <div class="picker" role="group" aria-label={title}>
      <Field title={title}>
        <input
          dir="auto"
          placeholder="Type a name or number"
          autocomplete="off"
          value={typed}
          onInput={(event) => setTyped(event.currentTarget.value)}
          onKeyDown={(event) => {
            if (event.key !== 'Enter') return;
            event.preventDefault();
            if (offered?.length === 1 && offered[0] && name === typed.trim()) pick(offered[0]);
          }}
        />
      </Field>
      <div class="row">
        {picked.map((chat) => (
          <button
            type="button"
            class="chip picked"
            aria-label={`Remove ${chat.name}`}
            onClick={() => onChange(picked.filter((other) => other !== chat))}
          >
            <bdi>{chat.name}</bdi> ×
          </button>
        ))}
        {offered?.map((chat) => (
          <button type="button" class="chip" onClick={() => pick(chat)}>
            + <bdi>{chat.name}</bdi>
            <small>{chat.isGroup ? 'group' : /^(\d+)@s\./.exec(chat.id)?.[1]?.replace(/^/, '+')}</small>
          </button>
        ))}
        {offered?.length === 0 && <small>No other chat matches.</small>}
      </div>
    </div>
  );
}
