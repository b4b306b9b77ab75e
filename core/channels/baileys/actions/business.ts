import type { Live } from '../live.ts';
import { modify } from './chats.ts';

export const businessActions = {
  saveLabel: (live: Live, label: { id: string; name: string; color?: number; deleted: boolean }) =>
    modify(live, '', { addLabel: label }),

  labelChat: (live: Live, { chat, labelId, attached }: { chat: string; labelId: string; attached: boolean }) =>
    modify(live, chat, attached ? { addChatLabel: { labelId } } : { removeChatLabel: { labelId } }),
};

export const businessQueries = {
  async catalog({ socket }: Live, args: { jid: string; limit: number; cursor?: string }) {
    const { products, nextPageCursor } = await socket.getCatalog(args);
    return {
      // Prices come in thousandths.
      products: products.map(({ id, name, description, price, currency, url }) => ({
        id,
        name,
        description,
        price: price / 1000 || undefined,
        currency,
        url,
      })),
      cursor: nextPageCursor || undefined,
    };
  },
};
