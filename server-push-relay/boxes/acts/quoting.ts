import { clip } from '#protocol/clip.ts';

export const short = (text: string) => clip(text, 80);

/** Quoted as a shell would need it, so that where one argument ends is never in doubt. */
export const commandLine = (words: string[]) =>
  words
    .map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`))
    .join(' ');

/** A name that cannot pass for the end of its line and the start of another. */
export const quoteName = (name: string) => (/[\p{Cc}"]|^\s|\s$/u.test(name) ? JSON.stringify(name) : name);
