/** A seeded source of choices, so that a failure can be run again. */
export function seeded(seed: number) {
  let state = Math.imul(seed, 0x9e3779b1) || 1;
  const next = () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) / 2 ** 32;
  };
  const below = (bound: number) => Math.floor(next() * bound);
  return {
    next,
    below,
    chance: (probability: number) => next() < probability,
    pick: <Item>(items: readonly Item[]) => items[below(items.length)]!,
    /** Rank r comes about 1/r of the time, as words and chats do. */
    zipf: (bound: number) => Math.floor((bound + 1) ** next()) - 1,
    shuffled: <Item>(items: readonly Item[]) =>
      items
        .map((item) => ({ item, key: next() }))
        .sort((a, b) => a.key - b.key)
        .map(({ item }) => item),
  };
}
export type Random = ReturnType<typeof seeded>;
