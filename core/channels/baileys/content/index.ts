export { updatesFromSyncAction } from './app-state.ts';
export { downloadBlob, type BlobRef } from './blob.ts';
export { buildMessage } from './build.ts';
export { updatesFromEvent } from './events.ts';
export { updatesFromGroup } from './groups.ts';
export { updatesFromHistory } from './history.ts';
export { updatesFromMessage } from './message.ts';
export { updatesFromReceipt } from './receipts.ts';
export { unseal } from './sealed.ts';
