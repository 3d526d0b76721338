import * as schema from '#protocol/desk.ts';
import { NodError } from '#protocol/errors.ts';
import { limits } from '#protocol/limits.ts';
import { nameKey } from '#protocol/names.ts';
import { type Asker, LOCAL_USER } from '../../boxes/asker.ts';
import { detailOf } from '../../boxes/desk/wording.ts';
import type { Relay } from '../../relay.ts';
import { searchAhead } from '../../system/mask/mask.ts';
import { RateLimit } from '../../system/rate-limit.ts';
import { route } from '../route.ts';
import { freedMoney } from '../widenings.ts';

const post = { method: 'POST', access: 'agent' } as const;
const ofTask = { ...post, reply: schema.TaskReply } as const;

export function deskRoutes({ agents, desk, holdSeconds, postNotice, world }: Relay) {
  const holdMs = ({ waitSeconds = holdSeconds }) => Math.min(waitSeconds, holdSeconds) * 1000;
  const apiOf = (agent: Asker = agents.terminal()) => desk.apiFor(agent);
  const { noticesAtOnce, noticesPerMinute } = limits;
  const notices = new RateLimit(noticesAtOnce, noticesPerMinute / 60, world.clock);
  const tooMany = `A caller can send ${noticesAtOnce} notices at once, then ${noticesPerMinute} a minute. Try again shortly.`;
  return [
    route({
      ...post,
      path: '/agent/ask',
      summary: 'Ask for an allow, a choice or words, and wait. After `pending`, call again with the same key',
      body: schema.AskRequest,
      bodyBytes: limits.bodyWithDetailBytes,
      reply: schema.AskReply,
      async handle({ agent, body, hold, checkStillPaired }) {
        await searchAhead(detailOf(body));
        checkStillPaired();
        return apiOf(agent).askAndWait(body, holdMs(body), hold());
      },
    }),
    route({
      ...post,
      path: '/agent/wait',
      summary: 'Keep waiting for a question, and renew its lease, without sending it again',
      body: schema.WaitRequest,
      reply: schema.AskReply,
      handle({ agent, body, hold }) {
        const [api, signal] = [apiOf(agent), hold()];
        return api.awaitAnswer(api.rejoin(body), holdMs(body), signal, body);
      },
    }),
    route({
      ...post,
      path: '/agent/withdraw',
      summary: 'Withdraw a question. If it was answered first, that answer comes back',
      body: schema.WithdrawRequest,
      reply: schema.AskReply,
      handle: ({ agent, body }) => apiOf(agent).awaitAnswer(apiOf(agent).withdraw(body), 0),
    }),
    route({
      ...post,
      path: '/agent/notify',
      summary: 'Tell every device something that needs no answer',
      body: schema.NotifyRequest,
      bodyBytes: limits.bodyWithDetailBytes,
      reply: schema.NotifyReply,
      async handle({ agent, body, checkStillPaired }) {
        await searchAhead(detailOf(body));
        checkStillPaired();
        const asker = agent ?? LOCAL_USER;
        return postNotice(asker, body, () => {
          if (!notices.take(asker.id)) throw new NodError('limit', tooMany);
        });
      },
    }),
    route({
      ...post,
      path: '/agent/spend',
      summary:
        'Reserve money for a call, waiting for a person if a limit is passed. After `pending`, repeat the request',
      body: schema.SpendRequest,
      reply: schema.SpendReply,
      handle({ agent, body, hold }) {
        if (nameKey(body.tool) === 'nod')
          throw new NodError('invalid', 'The tool "nod" marks what Nod itself asks. Use another name.');
        return apiOf(agent).spend(body, holdMs(body), hold());
      },
    }),
    route({
      ...ofTask,
      path: '/agent/settle',
      summary: "Replace a granted call's reservation with its real cost",
      body: schema.SettleRequest,
      widens({ body: { callId, cents, exitCode } }) {
        const call = desk.callInFlight(callId);
        const isOwnReport = call?.askerId === LOCAL_USER.id && exitCode !== undefined;
        return call && cents < call.cents && !isOwnReport ? freedMoney(call, cents) : undefined;
      },
      handle: ({ agent, body }) => ({ task: apiOf(agent).settle(body) }),
    }),
    route({
      ...ofTask,
      path: '/agent/release',
      summary: 'Give up a call that was not made',
      body: schema.ReleaseRequest,
      handle: ({ agent, body }) => ({ task: apiOf(agent).release(body) }),
    }),
    route({
      ...ofTask,
      path: '/agent/cost',
      summary: 'Report model cost, which counts as spent and never asks',
      body: schema.CostRequest,
      handle: ({ agent, body }) => ({ task: apiOf(agent).reportCost(body) }),
    }),
    route({
      ...ofTask,
      path: '/agent/tasks',
      summary: 'Make or find a task',
      body: schema.OpenTaskRequest,
      handle: ({ agent, body }) => ({ task: apiOf(agent).openTask(body) }),
    }),
    route({
      ...ofTask,
      path: '/agent/tasks/end',
      summary: 'End a task, which withdraws its pending approvals',
      body: schema.EndTaskRequest,
      handle: ({ agent, body }) => ({ task: apiOf(agent).endTask(body) }),
    }),
    route({
      method: 'GET',
      path: '/agent/tasks',
      access: 'agent',
      summary: "The caller's own tasks",
      reply: schema.TaskList,
      handle: ({ agent }) => ({ tasks: apiOf(agent).tasks() }),
    }),
    route({
      method: 'GET',
      path: '/agent/tasks/spends',
      access: 'agent',
      summary: "A page of a task's paid calls, with who answered each",
      query: schema.SpendsQuery,
      reply: schema.SpendsPage,
      handle: ({ agent, query }) => apiOf(agent).spends(query),
    }),
  ];
}
