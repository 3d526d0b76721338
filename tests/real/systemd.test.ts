import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findProgram } from '../support/find-program.ts';
import { machineWith } from '../support/service-managers.ts';
import { skipLoudly } from '../support/skipped.ts';
import { tempDir } from '../support/temp.ts';

const analyze = findProgram('systemd-analyze');

if (!analyze) skipLoudly("systemd's own check of the unit", 'apt install systemd');
else {
  test('systemd finds no fault in the unit, and reads awkward values as they were meant', async () => {
    const machine = machineWith('systemd');
    const data = join(machine.home, `100%h "a b" it's \\n \${HOME} ; é`);
    expect((await machine.nod(['service', 'install', '--port', '0', '--data', data])).code).toBe(0);

    const verify = (level: string) =>
      spawnSync(analyze, ['--user', 'verify', machine.file], {
        env: { HOME: machine.home, XDG_RUNTIME_DIR: tempDir(), SYSTEMD_LOG_LEVEL: level, LANG: 'C.UTF-8' },
        encoding: 'utf8',
      });
    expect(verify('info')).toMatchObject({ status: 0, stdout: '', stderr: '' });

    // At this level it prints what it read. A command is quoted as for a shell, and its $$ become $ when it runs.
    const { stdout } = verify('debug');
    expect(stdout).toContain(`Environment: NOD_SERVICE=${data}/relay.service-env\n`);
    expect(stdout).toContain('OOMPolicy: continue\n');
    const [, line] = /Command Line: (.*)/.exec(stdout);
    const lastWord = spawnSync('sh', ['-c', `printf '%s\\n' ${line} | tail -n 1`], {
      encoding: 'utf8',
    }).stdout;
    expect(lastWord).toBe(`--data=${data.replace('$', () => '$$')}\n`);
  });
}
