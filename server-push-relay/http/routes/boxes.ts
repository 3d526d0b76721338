import * as z from 'zod/mini';
import { AddBoxRequest, BoxDetails, BoxList } from '#protocol/box.ts';
import { limits } from '#protocol/limits.ts';
import { noWebhook } from '../../boxes/box.ts';
import { programOf } from '../../boxes/kinds.ts';
import type { Relay } from '../../relay.ts';
import { route } from '../route.ts';
import { newProgram } from '../widenings.ts';

export const boxRoutes = ({ boxes, catalog, world }: Relay) => [
  route({
    method: 'GET',
    path: '/api/boxes',
    access: 'terminal',
    summary: 'The boxes, with their addresses',
    reply: BoxList,
    handle: () => ({ boxes: catalog.list() }),
  }),
  // Only the terminal: adding a box aims the relay at an address, and can name a file to read or a program to run.
  route({
    method: 'POST',
    path: '/api/boxes',
    access: 'terminal',
    summary: 'Add a box',
    body: AddBoxRequest,
    reply: z.object({ box: BoxDetails }),
    widens({ body }) {
      const program = programOf(body, world);
      return program && newProgram(program);
    },
    handle: async ({ body }) => ({ box: await catalog.add(body) }),
  }),
  route({
    method: 'DELETE',
    path: '/api/boxes/:id',
    access: 'terminal',
    summary: 'Remove a box, which withdraws its pending approvals',
    widens: 'never',
    handle: ({ param }) => catalog.remove(param('id')),
  }),
  route({
    method: 'POST',
    path: '/hooks/:box',
    access: 'anyone',
    summary: "tole's signed webhook, which makes the relay read that box's queue at once",
    body: z.object({}),
    bodyBytes: limits.webhookBytes,
    async handle({ param, header, text }) {
      const box = boxes.get(param('box'));
      if (!box) throw noWebhook();
      box.hear({ header, body: await text() });
    },
  }),
];
