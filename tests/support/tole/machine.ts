import { mkdirSync } from 'node:fs';
import { checkLogin, expected } from './auth.ts';
import { createControls } from './controls.ts';
import { Faults } from './faults.ts';
import { route } from './routes.ts';
import { evict } from './sessions.ts';
import { createState, type MachineOptions, type State } from './state.ts';
import {
  ConnectionDropped,
  type Decision,
  type Json,
  parseJson,
  type Reply,
  refuse,
  type WireRequest,
} from './wire.ts';
import { useFolder } from './workspace.ts';

/** The simulated tole without a socket. `handle` rejects with `ConnectionDropped` for no reply. */
export function createToleMachine(options: MachineOptions = {}) {
  const folder = useFolder(options.workspace);
  const state = createState(options, folder.path);
  const faults = new Faults();
  const requests: { method: string; path: string; body: Json; at: number }[] = [];
  const decisions: { id: string; decision: Decision }[] = [];

  async function handle(request: WireRequest): Promise<Reply> {
    const { method, path } = request;
    const { boot } = state;
    const line = `${method} ${path}`;
    const body = parseJson(request.body);
    requests.push({ method, path, body, at: state.now() });
    const id = /^POST \/approvals\/([^/]+)\/decision$/.exec(line)?.[1];
    if (id) decisions.push({ id, decision: body?.decision });

    const answer = await faults.around(line, (auditFails) => {
      if (state.boot !== boot) throw new ConnectionDropped();
      if (state.shuttingDown) return refuse(503, 'shutting down');
      return checkLogin(state, request) ?? route(state, { method, path, body, auditFails });
    });
    return { ...answer, body: structuredClone(answer.body) };
  }

  return {
    ...createControls(state),
    handle,
    generation: state.generation,
    workspace: state.workspace,
    get token() {
      return state.token;
    },
    /** The headers that log in. */
    get headers() {
      return { Authorization: expected(state) };
    },
    requests,
    /** Every decision posted, whatever became of it. */
    decisions,
    /** The posted decisions that changed a row. */
    applied: state.applied,
    /** The session id, each time an allow set out to resume a turn. */
    resumes: state.resumes,
    /** Steering text that reached the model. */
    steered: state.steered,
    fault: faults.add.bind(faults),
    clearFaults: () => faults.clear(),
    restart({ token }: { token?: string } = {}) {
      forgetProcessMemory(state);
      mkdirSync(state.workspace, { recursive: true });
      state.token = token ?? state.token;
    },
    stop() {
      forgetProcessMemory(state);
      faults.clear();
      folder.remove();
    },
  };
}

export type ToleMachine = ReturnType<typeof createToleMachine>;

/** Session files, ended missions and delegated requests are on disk, and outlive the process. */
function forgetProcessMemory(state: State) {
  state.boot += 1;
  state.shuttingDown = false;
  state.failedLogins.count = 0;
  state.queue.clear();
  state.rawRows.length = 0;
  state.gate.openAll('cancelled');
  for (const session of state.sessions.values()) {
    session.interrupted ||= session.turn !== undefined;
    session.turn = undefined;
    session.steering = [];
    evict(session);
  }
}
