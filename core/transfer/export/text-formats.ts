import { stringify } from 'csv-stringify/sync';
import { oneLine, plain } from '../../terminal-text.ts';
import { dayAndTime, type Format, remarksOn } from './format.ts';

export function jsonLines(): Format {
  return { head: () => '', message: (message, file) => [`${JSON.stringify({ ...message, file })}\n`] };
}

export function csv(): Format {
  const row = (cells: unknown[]) =>
    stringify([cells], { quoted: true, escape_formulas: true, record_delimiter: 'windows' });
  return {
    // Excel reads UTF-8 only after a byte-order mark.
    head: () => `\ufeff${row(['timestamp', 'sender', 'fromMe', 'type', 'text', 'remarks', 'file', 'id'])}`,
    message(message, file) {
      const { timestamp, sender, fromMe, type, text, id } = message;
      return [row([timestamp, sender, String(fromMe), type, text, remarksOn(message).join('\n'), file, id])];
    },
  };
}

export function markdown(): Format {
  let lastDay = '';
  return {
    head: (chatName) => `# ${escapeLine(oneLine(chatName))}\n`,
    *message(message, file) {
      const [day, time] = dayAndTime(message);
      if (day !== lastDay) yield `\n## ${(lastDay = day)}\n`;
      yield `\n${time} **${escapeLine(oneLine(message.sender))}**\n`;
      // Quoted, so that no message can pass for the start of another.
      const lines = plain(message.text).split('\n').map(escapeLine);
      if (message.text) yield `${lines.map((line) => `> ${line}`).join('  \n')}\n`;
      const remarks = remarksOn(message).map((remark) => escapeLine(oneLine(remark)));
      if (file) remarks.push(`[Open the file](${file.split('/').map(escapeAddress).join('/')})`);
      if (remarks.length > 0) yield `\n${remarks.map((remark) => `- ${remark}\n`).join('')}`;
    },
  };
}

function escapeLine(line: string): string {
  return line
    .replace(/[\\`*_~[\]<>&|#$]/g, '\\$&')
    .replace(/^[-+=:]|(?<=^\d+)[.)]/, '\\$&')
    .replace(/^[ \t]+/, (indent) => '&nbsp;'.repeat(indent.length));
}

function escapeAddress(part: string): string {
  return encodeURIComponent(part).replaceAll('(', '%28').replaceAll(')', '%29');
}
