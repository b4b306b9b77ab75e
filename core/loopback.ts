import { z } from 'zod';

const LOOPBACK_HOSTS = new Set(['127.0.0.1', 'localhost', '[::1]']);

export const loopbackUrl = z
  .url()
  .refine((url) => LOOPBACK_HOSTS.has(URL.parse(url)?.hostname ?? ''), 'must be a loopback address');
