import { postLink, reportEvent } from '../support/terminal-link.ts';
export const session = { agent: 'claude', id: 's1', host: 'laptop', folder: '/home/ada/shop' };

const content = (command: string) => ({
  title: 'Run a command',
  subject: command,
  detail: command,
  tool: 'Bash',
  risks: [],
  omitted: null,
  preview: [],
});

export const terminalAsk = (key: string, at: number, fields = {}) => ({
  ...{ session, at, key, content: content(`npm run ${key}`), alsoInTerminal: true },
  ...fields,
});

/** What an agent's hooks would tell the rig's relay. */
export const terminalOf = (rig) => ({
  /** Keeps a wait open, as a hook does. It is held in this process, so that it is open before the clock moves. */
  async ask(key: string, fields = {}) {
    await postLink(rig.terminal, 'ask', terminalAsk(key, rig.clock.now(), fields));
    void rig.relay.catalog.terminal('claude').prompts.wait(key, 48 * 3_600_000);
    await rig.advance();
  },
  async answer(key: string, result = 'approved') {
    await postLink(rig.terminal, 'settle', { agent: 'claude', key, result });
    await rig.advance();
  },
  async report(event: object) {
    await reportEvent(rig.terminal, session, event, rig.clock.now());
    await rig.advance();
  },
});
