import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { freePort } from '../free-port.ts';
import type { ToleBuild } from './builds.ts';
import { startScriptedModel } from './scripted-model.ts';
import { useFolder } from './workspace.ts';

export { HOW_TO_INSTALL_TOLE, realToleBuilds, type ToleBuild } from './builds.ts';

/** A real `tole serve` on loopback, with an empty home and a model that follows script.ts. */
export async function startRealTole(build: ToleBuild, { token = 'real-tole-token', flags = [] } = {}) {
  const model = await startScriptedModel();
  const workspace = useFolder();
  const home = useFolder();
  const port = await freePort();
  const log: string[] = [];
  let kill = async () => {};

  async function launch() {
    const child = spawn(
      build.path,
      ['serve', '--workspace', workspace.path, '--port', String(port), ...flags],
      {
        cwd: workspace.path,
        stdio: ['ignore', 'ignore', 'pipe'],
        env: {
          PATH: process.env.PATH,
          HOME: home.path,
          TOLE_SERVE_TOKEN: handle.token,
          TOLE_NO_UPDATE_CHECK: '1',
          TOLE_BASE_URL: model.baseUrl,
          TOLE_MODEL: 'scripted',
          // tole blanks its key out of error texts, so a short one would garble them.
          TOLE_API_KEY: 'scripted-model-key',
        },
      },
    );
    const ended = new Promise((resolve) => child.on('close', resolve).on('error', resolve));
    kill = async () => {
      child.kill('SIGKILL');
      await ended;
    };
    await new Promise<void>((resolve, reject) => {
      createInterface(child.stderr).on('line', (line) => {
        log.push(line);
        if (line.includes('listening on')) resolve();
        if (line.includes('cancel requested')) model.wake();
      });
      void ended.then((how) => reject(new Error(`tole ${build.version} ended (${how}):\n${log.join('\n')}`)));
    });
  }

  const handle = {
    url: `http://127.0.0.1:${port}`,
    token,
    workspace: workspace.path,
    /** What tole has printed. */
    log,
    steered: model.steered,
    release: model.release,
    waiting: model.waiting,
    async restart(changes: { token?: string } = {}) {
      await kill();
      model.reset();
      handle.token = changes.token ?? handle.token;
      await launch();
    },
    async stop() {
      await kill();
      await model.stop();
      workspace.remove();
      home.remove();
    },
  };
  await launch().catch(async (error) => {
    await handle.stop();
    throw error;
  });
  return handle;
}
