import { setTimeout as sleep } from 'node:timers/promises';
import type { PromptEnd, TerminalSession } from '#protocol/terminal.ts';
import { withoutRules } from '../../boxes/acts/describe.ts';
import { STOP_SIGNALS } from '../../system/patience.ts';
import type { AgentLink, Hook } from '../link.ts';
import { eventIn } from './events.ts';
import { type HookInput, readInput, textIn, toolUseIn } from './input.ts';
import { callKey, type Decision, decisionFor, describeUse } from './permission.ts';
import { statusOf, watchPrompt } from './status.ts';

type Session = TerminalSession & { folder: string };

// Neither says which way it went: a "No" with a note looks like a "Yes", and a time-out like Esc.
const ANSWERED: PromptEnd = { result: 'withdrawn', reason: 'It was answered in the terminal.' };
const STOPPED: PromptEnd = { result: 'withdrawn', reason: 'Claude Code stopped waiting for an answer.' };

const STATUS_LAG_MS = 100;

const startedAt = Date.now() - process.uptime() * 1000;

const print = (decision: Decision) =>
  new Promise<undefined>((done, fail) => {
    const reply = { hookSpecificOutput: { hookEventName: 'PermissionRequest', decision } };
    process.stdout.write(`${JSON.stringify(reply)}\n`, (error) => (error ? fail(error) : done(undefined)));
  });

async function askPermission(link: AgentLink, session: Session, input: HookInput) {
  const use = toolUseIn(input);
  const place = { folder: textIn(input.cwd) || session.folder, workspace: session.folder };
  // Subagents run in the background, and their prompts reach the terminal only once the hook has ended.
  const alsoInTerminal = process.env.CLAUDE_CODE_ENTRYPOINT === 'cli' && !use.subagent;
  // Claude Code suggests no rule of its own where the user's `permissions.ask` wants the question every time.
  const mayRemember = Array.isArray(input.permission_suggestions) && input.permission_suggestions.length > 0;
  const ended = new AbortController();
  for (const name of STOP_SIGNALS) process.on(name, () => ended.abort(STOPPED));
  const isAnswered = alsoInTerminal ? watchPrompt(session.id, () => ended.abort(ANSWERED)) : () => false;

  await link.ask(
    {
      session,
      call: callKey(use),
      alsoInTerminal,
      ended: ended.signal,
      describe: () => describeUse(use, place).then((card) => (mayRemember ? card : withoutRules(card))),
      apply: async (answer) => (isAnswered() ? ANSWERED : print(await decisionFor(use, answer))),
    },
    startedAt,
  );
  if (alsoInTerminal && ended.signal.aborted) await reportEsc(link, session);
}

/** Esc at a prompt ends the turn too, and no hook says so. */
async function reportEsc(link: AgentLink, session: Session) {
  await sleep(STATUS_LAG_MS);
  const now = statusOf(session.id);
  if (now?.status === 'idle')
    await link.report(session, { type: 'ended', status: 'cancelled' }, now.statusUpdatedAt);
}

export const hook: Hook = async (connect) => {
  const input = readInput();
  const folder = process.env.CLAUDE_PROJECT_DIR || textIn(input.cwd) || process.cwd();
  const session = { agent: 'claude', id: input.session_id, folder } as const;
  if (input.hook_event_name === 'PermissionRequest') return askPermission(connect(), session, input);
  const event = eventIn(input);
  // A call was allowed before it began, so it settles no prompt that came while it ran.
  const ranMs = event?.type === 'ran' && typeof input.duration_ms === 'number' ? input.duration_ms : 0;
  if (event) await connect().report(session, event, startedAt - ranMs);
};
