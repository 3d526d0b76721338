import { Command } from 'commander';
import { formatCents } from '#protocol/money.ts';
import type { AgentList, NewAgentReply } from '#protocol/spending.ts';
import { advise } from '../../agents/spelling.ts';
import { dollars, subcommand } from '../options.ts';
import { managedRelay } from '../permit.ts';
import { pick } from '../pick.ts';
import { printJson, printTable } from '../print.ts';

const list = (data: string) => managedRelay(data)<AgentList>('GET', '/api/agents');
const withTerminal = ({ agents, terminal }: AgentList) => [terminal, ...agents];

export function agentCommand() {
  const command = new Command('agent').description(
    'make and revoke tokens that can ask and spend, but never answer',
  );
  subcommand(command, 'add', 'print a new token, this once')
    .argument('<name>')
    .option('--ceiling <dollars>', 'what it may spend unasked in a UTC day (default: 100)', dollars)
    .option('--json', 'print JSON')
    .action(async (name, { data, ceiling, json }) => {
      const made = await managedRelay(data)<NewAgentReply>('POST', '/api/agents', {
        name,
        dailyCeilingCents: ceiling,
      });
      if (json) return printJson(made);
      console.error(`Set this as NOD_AGENT_TOKEN where ${made.agent.name} runs. It is not shown again.`);
      console.log(made.token);
    });
  subcommand(command, 'list', 'list the agent tokens and the terminal, with their ceilings')
    .option('--json', 'print JSON')
    .action(async ({ data, json }) => {
      const listed = await list(data);
      if (json) return printJson(listed);
      printTable(
        ['ID', 'NAME', 'DAILY CEILING', 'UNASKED TODAY'],
        withTerminal(listed).map((agent) => [
          agent.id,
          agent.name,
          formatCents(agent.dailyCeilingCents),
          formatCents(agent.unaskedTodayCents),
        ]),
      );
      if (listed.agents.length === 0) advise('No agent tokens. Run "nod agent add NAME" to make one.');
    });
  subcommand(command, 'ceiling', 'change what an agent may spend unasked in a day')
    .argument('<agent>', 'its id or name, or "terminal"')
    .argument('<dollars>', 'the new ceiling', dollars)
    .action(async (typed, dailyCeilingCents, { data }) => {
      const { id, name } = pick(withTerminal(await list(data)), typed, 'agent');
      await managedRelay(data)('PATCH', `/api/agents/${id}`, { dailyCeilingCents });
      console.log(`${name} may spend ${formatCents(dailyCeilingCents)} a day without asking.`);
    });
  subcommand(command, 'revoke', 'end a token, its tasks and its questions')
    .argument('<agent>', 'its id or name')
    .action(async (typed, { data }) => {
      const { id, name } = pick(withTerminal(await list(data)), typed, 'agent');
      await managedRelay(data)('DELETE', `/api/agents/${id}`);
      console.log(`Revoked ${name}.`);
    });
  return command;
}
