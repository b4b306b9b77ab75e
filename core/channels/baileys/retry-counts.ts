import type { CacheStore } from '@whiskeysockets/baileys';
import { LRUCache } from 'lru-cache';

/** Outlives each socket, so that reconnecting does not reset how often a message was asked for again. */
export function retryCountCache(): CacheStore {
  const counts = new LRUCache<string, object>({ max: 10_000, ttl: 3_600_000 });
  return {
    get: <T>(key: string) => counts.get(key) as T,
    set: (key, value) => void counts.set(key, value as object),
    del: (key) => void counts.delete(key),
    flushAll: () => counts.clear(),
  };
}
