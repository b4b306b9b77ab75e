import { readFile, stat } from 'node:fs/promises';
import { extname } from 'node:path';

/** Longer sides cost a model more and tell it nothing more. */
const MAX_IMAGE_SIDE = 1568;
/** Leaves room in a result for JSON's escapes. */
const PAGE_CHARACTERS = 14_000;
const MAX_PREVIEW_MEGABYTES = 64;
const TEXT_EXTENSIONS = new Set([
  '.txt',
  '.csv',
  '.tsv',
  '.md',
  '.json',
  '.xml',
  '.log',
  '.ics',
  '.vcf',
  '.yaml',
  '.yml',
]);

export interface Preview {
  image?: { mimeType: string; data: string };
  text?: string;
  /** Where the next part of the text starts. */
  nextOffset?: number;
  pages?: number;
  note?: string;
}

async function previewImage(bytes: Buffer): Promise<Preview> {
  const { default: sharp } = await import('sharp');
  const scaled = await sharp(bytes)
    .rotate()
    .resize(MAX_IMAGE_SIDE, MAX_IMAGE_SIDE, { fit: 'inside', withoutEnlargement: true })
    .flatten({ background: 'white' })
    .jpeg()
    .toBuffer();
  return { image: { mimeType: 'image/jpeg', data: scaled.toString('base64') } };
}

function pageOf(text: string, offset: number): Preview {
  let end = offset + PAGE_CHARACTERS;
  if (end >= text.length) return { text: text.slice(offset) };
  if (!text.slice(end - 1, end).isWellFormed() && text.slice(end - 1, end + 1).isWellFormed()) end--;
  return { text: text.slice(offset, end), nextOffset: end };
}

/** Reads no further than the part that was asked for. */
async function previewPdf(bytes: Buffer, offset: number): Promise<Preview> {
  const { getDocumentProxy } = await import('unpdf');
  const pdf = await getDocumentProxy(new Uint8Array(bytes), { verbosity: 0 });
  try {
    let text = '';
    for (let number = 1; number <= pdf.numPages && text.length <= offset + PAGE_CHARACTERS; number++) {
      const { items } = await (await pdf.getPage(number)).getTextContent();
      const words = items.map((item) => ('str' in item ? item.str + (item.hasEOL ? '\n' : '') : '')).join('');
      text += `[page ${number}]\n${words.trim() || '(no text: perhaps a scan)'}\n`;
    }
    return { ...pageOf(text, offset), pages: pdf.numPages };
  } finally {
    await pdf.loadingTask.destroy();
  }
}

async function previewText(bytes: Buffer, offset: number): Promise<Preview> {
  return pageOf(new TextDecoder('utf-8', { fatal: true }).decode(bytes), offset);
}

function previewerFor(path: string, mimeType: string) {
  const extension = extname(path).toLowerCase();
  if (mimeType === 'application/pdf' || extension === '.pdf') {
    return { show: previewPdf, failure: 'The PDF is damaged or needs a password.' };
  }
  if (mimeType.startsWith('text/') || TEXT_EXTENSIONS.has(extension))
    return { show: previewText, failure: 'The text is not in UTF-8.' };
  if (mimeType.startsWith('image/'))
    return { show: previewImage, failure: 'The image is damaged, too large or in an unknown format.' };
  return undefined;
}

/** What a model can take in of a file. A file that cannot be shown is still downloaded, so that is a note and no error. */
export async function previewOf(path: string, mimeType: string, offset: number): Promise<Preview> {
  const previewer = previewerFor(path, mimeType);
  if (!previewer) return {};
  if ((await stat(path)).size > MAX_PREVIEW_MEGABYTES * 1024 * 1024) {
    return { note: `Files over ${MAX_PREVIEW_MEGABYTES} MB are saved but not shown.` };
  }
  return previewer
    .show(await readFile(path), offset)
    .catch(() => ({ note: `${previewer.failure} It is saved, but cannot be shown.` }));
}
