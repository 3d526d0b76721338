import { startRig } from '../rig.ts';
import { createGurtosMachine } from './machine.ts';

/** A rig with a GurtOS box on its network. `before` gives the box a past, from before the relay paired. */
export async function startGurtosRig({ owner = false, before = (_gurtos) => {} } = {}) {
  const rig = await startRig({ tole: undefined, toleToken: undefined });
  const gurtos = createGurtosMachine({ clock: rig.clock });
  rig.network.hosts.set(gurtos.url, gurtos.handle);
  const phone = rig.subscriber();
  before(gurtos);
  const add = (request) => rig.settle(rig.relay.catalog.add(request));
  const { id } = await add({ url: gurtos.link({ owner }) });
  await rig.advance();

  return {
    ...{ rig, gurtos, phone, add, id },
    box: () => rig.box(id),
    session: (task) => rig.state().sessions.find((session) => session.id === task.id),
    /** `path` is a control, or one of its parts, as in `tasks.start`. */
    control(path: string, ...args) {
      const [name, part] = path.split('.');
      const control = rig.relay.boxes.get(id).control(name);
      return rig.settle((part ? control[part] : control)(...args));
    },
    page: (task, after = 0) =>
      rig.settle(
        rig.relay.sessions.transcript({ boxId: id, id: task.id }, { after }, 0, new AbortController().signal),
      ),
    /** The relay's view of an approval, once it has had the chance to notice. */
    async seen(approval, ms = 0) {
      await rig.advance(ms);
      return rig.approval(approval.id);
    },
    asksPushed: () => phone.received.filter(({ data }) => data.type === 'ask'),
  };
}
