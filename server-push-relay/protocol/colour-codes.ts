// Colours, with the reset that tput puts before them and the erase-to-end-of-line that git and grep put after.
// biome-ignore lint/suspicious/noControlCharactersInRegex: the escape character is what this looks for.
const COLOUR_CODE = /(?:\x1b\(B)?\x1b\[(?:[\d;:]{0,64}m|0?K)/g;

/** Every other control stays, to be shown as a mark: it may have hidden or moved text. */
export const withoutColours = (text: string) => text.replace(COLOUR_CODE, '');
