// A loopback server with the two audio routes of OpenAI's API. It runs no model: it hears a file's bytes as its words.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';

/** The opening page of a mono Ogg/Opus stream. Like a real model's, no two are the same. */
const opus = () =>
  Buffer.concat([Buffer.from('OggS\0\x02'), randomBytes(20), Buffer.from('\x01\x13OpusHead\x01\x01'), Buffer.alloc(9)]);

export async function startSpeechServer(t: { after(cleanUp: () => void): void }) {
  const requests: any[] = [];
  const server = createServer(async (request, response) => {
    const body = new Response(await buffer(request), { headers: { 'content-type': request.headers['content-type'] } });
    const fields: any = request.url.endsWith('/speech') ? await body.json() : Object.fromEntries(await body.formData());
    const heard = await fields.file?.text();
    requests.push({ ...fields, heard, url: request.url, authorization: request.headers.authorization });
    if (await speech.intercept?.(requests.at(-1), response)) return;
    response.end(fields.file ? JSON.stringify({ text: ` ${heard}\n` }) : opus());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());
  const speech = {
    url: `http://127.0.0.1:${(server.address() as any).port}/v1`,
    requests,
    intercept: undefined as any,
  };
  return speech;
}
