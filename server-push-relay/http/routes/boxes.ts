import * as z from 'zod/mini';
import { AddBoxRequest, BoxDetails, BoxList } from '#protocol/box.ts';
import type { Relay } from '../../relay.ts';
import { route } from '../route.ts';

// Only the terminal: adding a box aims the relay at an address, and can name a file for it to read or a program to run.
export const boxRoutes = ({ catalog }: Relay) => [
  route({
    method: 'GET',
    path: '/api/boxes',
    access: 'terminal',
    summary: 'The boxes, with their addresses',
    reply: BoxList,
    handle: () => ({ boxes: catalog.list() }),
  }),
  route({
    method: 'POST',
    path: '/api/boxes',
    access: 'terminal',
    summary: 'Add a box',
    body: AddBoxRequest,
    reply: z.object({ box: BoxDetails }),
    handle: async ({ body }) => ({ box: await catalog.add(body) }),
  }),
  route({
    method: 'DELETE',
    path: '/api/boxes/:id',
    access: 'terminal',
    summary: 'Remove a box, which withdraws its pending approvals',
    handle: ({ param }) => catalog.remove(param('id')),
  }),
];
