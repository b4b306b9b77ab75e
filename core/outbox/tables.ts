/** Kept in archive.db, so that a send and its message commit together. */
export const outboxTables = `
CREATE TABLE outbox (
  seq INTEGER PRIMARY KEY,
  message_id TEXT NOT NULL UNIQUE,
  request TEXT NOT NULL,
  caller TEXT NOT NULL,
  chat TEXT NOT NULL,
  content TEXT,
  digest TEXT NOT NULL,
  target_id TEXT,
  amends INTEGER NOT NULL,
  wire BLOB,
  -- What the archive learns once WhatsApp is known to have taken it, such as an edit.
  on_acceptance BLOB,
  state TEXT NOT NULL,
  reason TEXT,
  first_contact INTEGER NOT NULL,
  attended INTEGER NOT NULL,
  typing_ms INTEGER,
  created_at INTEGER NOT NULL,
  send_at INTEGER,
  expires_at INTEGER NOT NULL,
  sent_at INTEGER
);
CREATE INDEX outbox_request ON outbox (request);
CREATE INDEX outbox_state ON outbox (state, seq);
CREATE INDEX outbox_recent ON outbox (created_at);
CREATE INDEX outbox_sent ON outbox (sent_at) WHERE sent_at IS NOT NULL;
CREATE INDEX outbox_target ON outbox (target_id) WHERE target_id IS NOT NULL;
CREATE TABLE changes (request TEXT PRIMARY KEY, at INTEGER NOT NULL, outcome TEXT) WITHOUT ROWID;
CREATE TABLE drafts (
  id TEXT PRIMARY KEY,
  request TEXT NOT NULL,
  caller TEXT NOT NULL,
  effect TEXT,
  digest TEXT NOT NULL,
  state TEXT NOT NULL,
  prompt_id TEXT UNIQUE,
  created_at INTEGER NOT NULL,
  expires_at INTEGER NOT NULL
);
CREATE INDEX drafts_request ON drafts (request);
`;
