export type Act =
  | { does: 'write'; path: string; content: string }
  | { does: 'edit'; path: string; from: string; to: string }
  | { does: 'run'; command: string }
  | { does: 'work'; steps: { words: string; commands: string[] }[] }
  | { does: 'ask'; question: string; options: string[] }
  | { does: 'call'; name: string; input: object };

/** What the model does with a prompt: maybe an act, then an answer in chunks. */
export type Script = { act?: Act; answer: string[] };

/** In an answer, where the model holds the reply open until it is released. */
export const WAIT = 'wait';

/**
 * The prompt language of the scripted model. Agents wrap a prompt in text of their own, so only the last line counts.
 *
 *   write <path> <words>       asks to write the words and a newline
 *   edit <path> <old> <new>    asks to replace one line with another
 *   run <command>              asks to run it
 *   work <words>: <a> & <b> | …  for each step, says the words and asks to run its commands at once
 *   ask <question>? <a> <b>…   asks the person to choose
 *   call <tool> <json>         calls one of the agent's own tools
 *   say <words>                answers with a chunk for each word, and holds at the word `wait`; `\n` is a line break
 *
 * After an act, however it went, the answer is `Finished.`
 */
export function parseScript(prompt: string): Script | undefined {
  const [verb, ...words] = prompt.trim().split('\n').at(-1).split(' ');
  const [path, ...rest] = words;
  const acting = (act: Act) => ({ act, answer: ['Finished.'] });
  switch (verb) {
    case 'write':
      return acting({ does: verb, path, content: `${rest.join(' ')}\n` });
    case 'edit':
      return acting({ does: verb, path, from: rest[0], to: rest[1] });
    case 'run':
      return acting({ does: verb, command: words.join(' ') });
    case 'work': {
      const steps = words
        .join(' ')
        .split(' | ')
        .map((step) => step.split(': '));
      return acting({
        does: verb,
        steps: steps.map(([words, commands]) => ({ words, commands: commands.split(' & ') })),
      });
    }
    case 'ask': {
      const [question, options] = words.join(' ').split(/(?<=\?) /);
      return acting({ does: verb, question, options: options.split(' ') });
    }
    case 'call':
      return acting({ does: verb, name: path, input: JSON.parse(rest.join(' ')) });
    case 'say':
      return {
        answer: words
          .map((word) => word.replaceAll('\\n', '\n'))
          .map((word, index) => (index === 0 || word === WAIT ? word : ` ${word}`)),
      };
  }
}
