import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startBadLink } from './bad-link.ts';
import { findProgram } from './find-program.ts';
import { freePort } from './free-port.ts';
import { startServer } from './outside-program.ts';
import { tempDir } from './temp.ts';

export const ssh = findProgram('ssh');
export const sshd = findProgram('sshd') ?? findProgram('../sbin/sshd');

/**
 * A real sshd on loopback, behind a link that can fail. `ssh -F config build` reaches it, and neither end reads
 * the developer's keys, settings or known hosts.
 */
export async function startSshd({ server = [], client = [], isKnown = true, hasKey = true } = {}) {
  const home = tempDir();
  const file = (name: string, lines: string[]) => {
    writeFileSync(join(home, name), `${lines.join('\n')}\n`);
    return join(home, name);
  };
  const [hostKey, userKey] = ['host', 'user'].map((name) => {
    execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-C', name, '-f', join(home, name)]);
    return readFileSync(join(home, `${name}.pub`), 'utf8').trim();
  });
  // As root it needs this empty folder, which Debian makes only when its own service starts.
  if (process.platform === 'linux' && process.getuid() === 0) mkdirSync('/run/sshd', { recursive: true });
  const port = await freePort();
  const settings = file('sshd_config', [
    `ListenAddress 127.0.0.1:${port}`,
    `HostKey ${home}/host`,
    `AuthorizedKeysFile ${file('authorized_keys', hasKey ? [userKey] : [])}`,
    `SetEnv HOME=${home}`,
    ...['PidFile none', 'StrictModes no', 'UsePAM no', 'PermitUserRC no', ...server],
  ]);
  await startServer(sshd, ['-D', '-e', '-f', settings], { home, ready: /Server listening/ });
  const link = await startBadLink(`tcp://127.0.0.1:${port}`);
  const config = file('config', [
    'Host build',
    ...['HostName 127.0.0.1', `Port ${link.port}`, 'HostKeyAlias build', 'IdentityAgent none'],
    ...[`IdentityFile ${home}/user`, 'IdentitiesOnly yes', 'GlobalKnownHostsFile /dev/null'],
    `UserKnownHostsFile ${file('known_hosts', isKnown ? [`build ${hostKey}`] : [])}`,
    ...client,
  ]);
  return { home, link, config };
}
