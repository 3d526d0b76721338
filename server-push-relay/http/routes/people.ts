import { AssignRequest, DeviceReply, PersonList } from '#protocol/device.ts';
import type { Relay } from '../../relay.ts';
import { route } from '../route.ts';
import { assignedDevice, lastGrantorRemoved } from '../widenings.ts';
import { asSeenBy } from './devices.ts';

export const peopleRoutes = ({ people, devices, gate, describeDevice }: Relay) => [
  route({
    method: 'GET',
    path: '/api/people',
    access: 'admin',
    summary: 'The people, each with their devices and agent tokens',
    reply: PersonList,
    handle: () => ({ people: people.all() }),
  }),
  route({
    method: 'PUT',
    path: '/api/devices/:id/person',
    access: 'admin',
    summary: 'Say whose a device is. Null takes its name away',
    body: AssignRequest,
    reply: DeviceReply,
    widens({ param, body }) {
      const [other, person] = [devices.require(param('id')), people.spell(body.person)];
      return other.person === person ? undefined : assignedDevice(other, person);
    },
    async handle({ device, param, body: { passkey, person }, checkStillPaired }) {
      const other = devices.require(param('id'));
      if (other.person !== people.spell(person))
        await gate.protect(device, ['assign', other.id, person], passkey);
      checkStillPaired();
      return { device: asSeenBy(device, describeDevice(devices.assign(other.id, people.spell(person)))) };
    },
  }),
  route({
    method: 'DELETE',
    path: '/api/people/:name',
    access: 'admin',
    summary: 'Remove a person, with their devices, rules, unused codes and agent tokens',
    widens({ param }) {
      const name = people.require(param('name'));
      const grantors = devices.grantors();
      const [last] = grantors;
      return last && grantors.every(({ person }) => person === name)
        ? lastGrantorRemoved(name, last)
        : undefined;
    },
    handle: ({ param }) => people.remove(param('name')),
  }),
];
