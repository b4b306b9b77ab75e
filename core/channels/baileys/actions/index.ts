import { mediaQueries } from './media.ts';

/** Changes made on WhatsApp, other than messages. Arguments and results are plain JSON, so that they can wait in a draft. */
export const actions = {};

export const queries = { ...mediaQueries };
