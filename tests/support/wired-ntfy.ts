export const NTFY_URL = 'https://ntfy.test';

/** An ntfy channel on the wired network, with what was published to it. */
export async function wiredNtfy(rig, fields = {}) {
  const messages = [];
  rig.network.hosts.set(NTFY_URL, ({ headers, body }) => {
    messages.push({ ...JSON.parse(body), authorization: headers.Authorization });
    return { status: 200 };
  });
  const { device } = await rig.terminal('POST', '/api/ntfy-channels', { server: ' NTFY.test/ ', ...fields });
  const press = async ({ method, headers }, how = method) =>
    (await fetch(`${rig.url}/ntfy/decision`, { method: how, headers })).status;
  return { device, messages, press };
}
