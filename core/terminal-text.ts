const LINE_BREAKS = /\r\n?|[\u2028\u2029]/g;
const BIDI_OVERRIDES = /[\u202a-\u202e\u2066-\u2069]/g;
const CONTROLS = /[^\P{Cc}\n\t]/gu;

/** Makes others' text safe for a terminal. Line breaks and tabs stay; any other control code shows as U+FFFD. */
export function plain(text: string): string {
  return text.replace(LINE_BREAKS, '\n').replace(BIDI_OVERRIDES, '').replace(CONTROLS, '\ufffd');
}

/** Like `plain`, for a name or a cell, which must not start a line of its own. */
export function oneLine(text: string): string {
  return plain(text).replace(/\s+/g, ' ').trim();
}
