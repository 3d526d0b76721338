import { once } from 'node:events';
import { request } from 'node:http';

/** The whole of an allow arrives, but not the end of its request. */
export async function halfSendTap(relay, { id, digest }) {
  const { token } = await relay.pair({ name: 'Laptop' });
  const tap = request(`${relay.url}/api/approvals/${id}/decision`, {
    method: 'POST',
    headers: { authorization: `Bearer ${token}`, expect: '100-continue' },
  }).on('error', () => {});
  await once(tap, 'continue');
  await new Promise((sent) => tap.write(JSON.stringify({ decision: 'allow', digest }), sent));
}
