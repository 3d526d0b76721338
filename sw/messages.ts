import { requestBackgroundSync } from './background.ts';
import { type CommandMessage, execute } from './client/commands.ts';
import { reflectCache } from './notifications/reflect.ts';

/** Runs a page's command and replies on its port. */
export async function onCommand({ data, ports: [port] }: ExtendableMessageEvent) {
  if (!port) return;
  const message: CommandMessage = data;
  const reply = await execute(message);
  port.postMessage(reply);
  if (message.command === 'decide') await requestBackgroundSync();
  if (message.command !== 'call') await reflectCache();
}
