import type { NtfyLogin, NtfyPairing } from '#protocol/ntfy.ts';
import type { Role } from '#protocol/roles.ts';
import { printJson } from './print.ts';
import { localRelay } from './relay-link.ts';
import { nodCommand } from './spelling.ts';

export const DEFAULT_NTFY = 'https://ntfy.sh';

export interface NtfyChoice extends NtfyLogin {
  /** A whole address, with its scheme. */
  server?: string;
  role?: Role;
  /** Standard output is then `{server, topic}` alone. */
  json?: boolean;
}

function whoCanRead({ server = DEFAULT_NTFY, role, token, user }: NtfyChoice) {
  const { host, protocol } = new URL(server);
  const others = protocol === 'http:' ? ', anyone on the network in between' : '';
  const can =
    role === 'viewer' ? 'read the text of each request' : 'read the text of each request, and answer it';
  const login =
    'If the server lets no stranger publish, they also see the credential that the buttons must carry.';
  return [
    `Whoever runs ${host}${others} and anyone who can read the topic can ${can}.`,
    (token || user) && login,
  ]
    .filter(Boolean)
    .join('\n');
}

const carried: Record<NtfyPairing['buttonsCarry'], string | undefined> = {
  nothing: undefined,
  token: 'The buttons carry your token. Use one whose user can reach only topics named nod-*.',
  'new token':
    'The buttons carry a new token of that user, not the password. Revoking this channel deletes the token.',
  password: 'The buttons carry that user and password, since the server would not make a token.',
};

function printTopic({ server, topic, device }: NtfyPairing) {
  console.log(`\nIn the ntfy app, press + and subscribe to:\n\n  Topic   ${topic}\n  Server  ${server}\n`);
  console.log(
    `That is all. It is listed as the device “${device.name}”. Try it: ${nodCommand('ask "Does this work?"')}`,
  );
}

/** Says who can read the text, pairs an ntfy channel with the relay that runs on `dataDir`, and prints its topic. */
export async function pairNtfy(dataDir: string, choice: NtfyChoice = {}): Promise<NtfyPairing> {
  const { json, server = DEFAULT_NTFY, ...rest } = choice;
  const say = json ? console.error : console.log;
  say(whoCanRead(choice));
  const paired = await localRelay(dataDir)<NtfyPairing>('POST', '/api/ntfy-pairings', { server, ...rest });
  const carries = carried[paired.buttonsCarry];
  if (carries) say(carries);
  if (json) printJson({ server: paired.server, topic: paired.topic });
  else printTopic(paired);
  return paired;
}
