import { clip } from '#protocol/clip.ts';
import { limits } from '#protocol/limits.ts';
import type { TerminalEvent } from '#protocol/terminal.ts';
import { type HookInput, textIn, toolUseIn } from './input.ts';
import { callKey } from './permission.ts';
import { statusOf } from './status.ts';

const NEEDS_TERMINAL = ['permission_prompt', 'agent_needs_input', 'elicitation_dialog'];

/** A code point can count twice against the limit. */
const words = (value: unknown) => {
  const text = textIn(value);
  return text.length <= limits.entryChars ? text : clip(text, limits.entryChars / 2);
};

/** `Stop` does not fire after Esc, so a turn can end with only this, a minute later. */
function afterIdling(sessionId: string): TerminalEvent | undefined {
  const { status = 'idle' } = statusOf(sessionId) ?? {};
  if (status === 'shell')
    return { type: 'ended', status: 'ended', note: 'A background command is still running.' };
  return status === 'idle' ? { type: 'ended', status: 'cancelled' } : undefined;
}

/** What a hook's input says of its session, if anything. */
export function eventIn(input: HookInput): TerminalEvent | undefined {
  switch (input.hook_event_name) {
    case 'SessionStart':
      return { type: 'opened' };
    case 'UserPromptSubmit': {
      const text = words(input.prompt);
      // Claude Code tells itself that a background task is done, and the turn that waited for it goes on.
      return text.startsWith('<task-notification>') ? undefined : { type: 'began', text };
    }
    case 'PostToolUse':
    case 'PostToolUseFailure':
      return { type: 'ran', call: callKey(toolUseIn(input)) };
    case 'Stop':
      if (Array.isArray(input.background_tasks) && input.background_tasks.length > 0) return undefined;
      return { type: 'ended', status: 'answered', answer: words(input.last_assistant_message) || undefined };
    case 'StopFailure': {
      const note = words(input.last_assistant_message) || words(input.error) || undefined;
      return input.agent_id ? undefined : { type: 'ended', status: 'failed', note };
    }
    case 'Notification':
      if (input.notification_type === 'idle_prompt') return afterIdling(input.session_id);
      if (!NEEDS_TERMINAL.includes(textIn(input.notification_type))) return undefined;
      return { type: 'stuck', text: words(input.message) || 'Claude needs your input' };
    case 'SessionEnd':
      return { type: 'closed' };
  }
}
