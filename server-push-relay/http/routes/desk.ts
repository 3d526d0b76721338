import { AskReply, AskRequest, WithdrawRequest } from '../../protocol/desk.ts';
import type { Relay } from '../../relay.ts';
import { route } from '../route.ts';

const HOLD_SECONDS = 150;

export const deskRoutes = (relay: Relay) => [
  route({
    method: 'POST',
    path: '/agent/ask',
    access: 'terminal',
    summary: 'Ask a yes-or-no question and wait. After `pending`, call again with the same key',
    body: AskRequest,
    reply: AskReply,
    handle({ body, hold }) {
      const signal = hold();
      const seconds = Math.min(body.waitSeconds ?? HOLD_SECONDS, HOLD_SECONDS);
      return relay.desk.answer(relay.desk.ask(body), seconds * 1000, signal);
    },
  }),
  route({
    method: 'POST',
    path: '/agent/withdraw',
    access: 'terminal',
    summary: 'Withdraw a question. If it was answered first, that answer comes back',
    body: WithdrawRequest,
    reply: AskReply,
    handle: ({ body }) => relay.desk.answer(relay.desk.withdraw(body.key), 0),
  }),
];
