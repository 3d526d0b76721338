import { cpSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { builtNod, runNod } from '../support/relay-process.ts';
import { tempDir } from '../support/temp.ts';

test('a hook that fails after an upgrade has taken its files ends with no decision', async () => {
  const [install, upgrade] = [join(tempDir(), 'relay'), join(tempDir(), 'upgrade.cjs')];
  cpSync(dirname(builtNod), install, { recursive: true });
  writeFileSync(
    upgrade,
    `process.on('newListener', (event) => event === 'uncaughtException' && setImmediate(() => {
      require('node:fs').rmSync(${JSON.stringify(install)}, { recursive: true });
      throw new Error('Anything');
    }));`,
  );
  const hook = runNod(['hook', 'claude'], { program: ['--require', upgrade, join(install, 'nod.js')] });
  hook.child.stdin.end(JSON.stringify({ hook_event_name: 'SessionEnd', session_id: 'one' }));
  expect(await hook).toMatchObject({ code: 0, stdout: '' });
});
