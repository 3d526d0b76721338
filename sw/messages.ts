import { finishAndReflect, requestBackgroundSync } from './background.ts';
import { type CommandMessage, type CommandName, execute } from './client/commands.ts';
import { textsKept } from './client/whole-texts.ts';

const HEARTBEAT_MS = 3000;
/** These touch no approval, so the notifications on screen stay true. */
const UNREFLECTED: CommandName[] = [
  'call',
  'fetchDetail',
  'wholeText',
  'followTranscript',
  'stopFollowing',
  'retire',
];

/** Runs a page's command and replies on its port. */
export async function onCommand({ data, ports: [port] }: ExtendableMessageEvent) {
  if (!port) return;
  const message: CommandMessage = data;
  const heartbeat = setInterval(() => port.postMessage('working'), HEARTBEAT_MS);
  const reply = await execute(message);
  clearInterval(heartbeat);
  port.postMessage(reply);
  if (message.command === 'decide') await requestBackgroundSync();
  if (!UNREFLECTED.includes(message.command)) await finishAndReflect();
  if (message.command === 'poll') await textsKept();
}
