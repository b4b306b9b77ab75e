import type { Database } from '../storage/database.ts';

const PROBES = 30;
const ROWS_A_PROBE = 80;

export function trigramsOf(text: string): string[] {
  const characters = Array.from(text);
  return characters.slice(2).map((last, start) => `${characters[start]}${characters[start + 1]}${last}`);
}

/** How often each trigram occurs in some messages from across the archive's years. */
export function sampleTrigrams(db: Database, prepare: (folded: string) => string): Map<string, number> {
  const edge = (order: string) =>
    db.get<{ seq: number }>(`SELECT seq FROM messages ORDER BY seq ${order} LIMIT 1`)?.seq ?? 0;
  const [first, last] = [edge('ASC'), edge('DESC')];
  const counts = new Map<string, number>();
  for (let probe = PROBES, below = last + 1; probe > 0; probe--) {
    const rows = db.all<{ seq: number; text: string }>(
      `SELECT seq, substr(folded, 1, 200) AS text FROM messages WHERE seq < ? ORDER BY seq DESC LIMIT ${ROWS_A_PROBE}`,
      Math.min(below, Math.ceil(first + ((last + 1 - first) * probe) / PROBES)),
    );
    for (const { seq, text } of rows) {
      for (const trigram of trigramsOf(prepare(text))) counts.set(trigram, (counts.get(trigram) ?? 0) + 1);
      below = seq;
    }
  }
  return counts;
}
