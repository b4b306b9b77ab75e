/** The operations outside the default toolset that act on WhatsApp itself. */
export const toolsetOperations = [] as const;
