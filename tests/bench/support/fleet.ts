import { until } from './client.ts';
import { follow, startBenchRelay } from './relay.ts';
import { startTimedTole } from './tole.ts';

const SESSIONS_PER_BOX = 100;
const PENDING_PER_BOX = 50;

/** A relay with full boxes, and devices that all poll and are all subscribed to push. */
export async function startFleet(size: { boxes: number; devices: number }) {
  const relay = await startBenchRelay();
  const boxes = [];
  while (boxes.length < size.boxes) {
    const tole = await startTimedTole();
    const sessions = Array.from({ length: SESSIONS_PER_BOX }, () => tole.addSession());
    for (const sessionId of sessions.slice(0, PENDING_PER_BOX)) tole.ask({ sessionId });
    const request = { name: `Box ${boxes.length}`, url: tole.url, token: tole.token };
    boxes.push({ tole, id: (await relay.terminal('POST', '/api/boxes', request)).body.box.id });
  }

  const devices = [];
  while (devices.length < size.devices) {
    const device = { ...(await relay.addDevice()), bytes: 0, approvals: new Map() };
    devices.push(device);
    void follow(device.api, ({ bytes, body }) => {
      device.bytes += bytes;
      for (const approval of body.approvals)
        device.approvals.set(approval.id, Object.assign(approval, { seenAt: performance.now() }));
    });
  }
  await until(() => devices.every(({ approvals }) => approvals.size === size.boxes * PENDING_PER_BOX));
  return { relay, boxes, devices };
}

export type Fleet = Awaited<ReturnType<typeof startFleet>>;
