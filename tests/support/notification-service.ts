import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import dbus from 'dbus-next';
import { afterTest } from './cleanup.ts';
import { findProgram } from './find-program.ts';
import { tempDir } from './temp.ts';

const NAME = 'org.freedesktop.Notifications';
const PATH = '/org/freedesktop/Notifications';
/** Chromium adds these to a site's own buttons: a tap on the body, and a link to its settings. */
const BROWSER_ACTIONS = ['default', 'settings'];
const CLOSED_BY_CALL = 3;

export interface ShownNotification {
  title: string;
  body: string;
  buttons: string[];
  /** Whether the browser could load the picture. Only a desktop's service is told. */
  hasIcon?: boolean;
}

/** Where notifications appear, and where a person presses them. */
export interface NotificationTray {
  list(): Promise<ShownNotification[]>;
  /** Presses the button with this label, or with none the notification's body. `reply` is typed into it first. */
  press(notification: ShownNotification, label?: string, reply?: string): Promise<void>;
}

export const hasDbus = () => process.platform === 'linux' && findProgram('dbus-daemon') !== undefined;

// No service folders, so nothing of the developer's desktop can be started through this bus.
const busConfig = (socket: string) => `<busconfig>
  <type>session</type>
  <listen>unix:path=${socket}</listen>
  <policy context="default">
    <allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/>
  </policy>
</busconfig>`;

async function startPrivateBus() {
  const dir = tempDir();
  const [socket, config] = [join(dir, 'bus'), join(dir, 'bus.conf')];
  writeFileSync(config, busConfig(socket));
  const daemon = spawn('dbus-daemon', [`--config-file=${config}`, '--nofork', '--print-address']);
  afterTest(() => daemon.kill());
  let complaints = '';
  daemon.stderr.on('data', (text) => {
    complaints += text;
  });
  await new Promise((done, fail) => {
    daemon.stdout.once('data', done);
    daemon.once('error', fail).once('close', () => fail(new Error(`dbus-daemon exited: ${complaints}`)));
  });
  // With `socket=` dbus-next uses Node's own sockets; with `path=` it tries an optional native add-on first.
  const bus = dbus.sessionBus({ busAddress: `unix:socket=${socket}` });
  await once(bus, 'connect');
  afterTest(() => bus.on('error', () => {}).disconnect());
  return { bus, address: `unix:path=${socket}` };
}

/** A desktop's notification service on a private bus. Give a browser `address` as DBUS_SESSION_BUS_ADDRESS. */
export async function startNotificationService({ capabilities = ['actions', 'body', 'persistence'] } = {}) {
  const { bus, address } = await startPrivateBus();
  const shown = new Map<number, ShownNotification & { id: number; keys: Record<string, string> }>();
  let lastId = 0;

  const signal = (name: string, signature: string, ...body: unknown[]) =>
    bus.send(dbus.Message.newSignal(PATH, NAME, name, signature, body));

  const methods = {
    GetCapabilities: () => ['as', [capabilities]],
    GetServerInformation: () => ['ssss', ['nod-tests', 'nod', '1', '1.2']],
    Notify(_app, replacesId, _icon, title, body, keysAndLabels: string[], hints: object) {
      const id = replacesId || ++lastId;
      const keys = Object.fromEntries(
        keysAndLabels.flatMap((key, at) =>
          at % 2 || BROWSER_ACTIONS.includes(key) ? [] : [[keysAndLabels[at + 1], key]],
        ),
      );
      const hasIcon = Object.keys(hints).some((hint) => hint.startsWith('image'));
      shown.set(id, { id, title, body, buttons: Object.keys(keys), keys, hasIcon });
      return ['u', [id]];
    },
    CloseNotification(id: number) {
      if (shown.delete(id)) signal('NotificationClosed', 'uu', id, CLOSED_BY_CALL);
      return ['', []];
    },
  };

  bus.addMethodHandler((call) => {
    if (call.interface !== NAME || !Object.hasOwn(methods, call.member)) return false;
    bus.send(dbus.Message.newMethodReturn(call, ...methods[call.member](...call.body)));
    return true;
  });
  await bus.requestName(NAME, 0);

  const tray: NotificationTray = {
    list: async () => [...shown.values()],
    async press({ id, keys, buttons }, label, reply) {
      const key = label === undefined ? 'default' : keys[label];
      if (key === undefined) throw new Error(`No "${label}" button among: ${buttons.join(', ')}`);
      if (reply === undefined) return void signal('ActionInvoked', 'us', id, key);
      // KDE's extension, which a browser uses when the capabilities list `inline-reply`.
      if (key !== 'inline-reply') throw new Error(`"${label}" takes no reply`);
      signal('NotificationReplied', 'us', id, reply);
    },
  };
  return { address, ...tray };
}
