import * as z from 'zod/mini';

/** Why a session in a terminal takes no prompt from Nod. */
export const NoPrompt = z.enum([
  'no_mod',
  'interrupted',
  'own_server',
  'not_interactive',
  'in_editor',
  'out_of_reach',
]);
export type NoPrompt = z.infer<typeof NoPrompt>;

export const noPromptWords: Record<NoPrompt, string> = {
  no_mod: 'Nod’s mod is not loaded in this Claude Code, so it takes prompts only in its terminal.',
  interrupted:
    'It was stopped with Esc, and takes no prompt from Nod until something is sent in its terminal.',
  own_server:
    'It was started with settings of its own, such as -c or --profile, so it takes prompts only in its terminal.',
  not_interactive: 'It was started for one job, and takes no further prompt.',
  in_editor: 'It runs in an editor or the desktop app, and takes prompts only there.',
  out_of_reach: 'Nod is not in touch with its terminal, so it takes prompts only there.',
};
