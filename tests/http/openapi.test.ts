import { expect, test } from 'vitest';
import { version } from '../../package.json';
import { openApi } from '../../server-push-relay/http/openapi.ts';
import { allRoutes } from '../../server-push-relay/http/routes/index.ts';
import { startRig } from '../support/rig.ts';

// After changing a route or a schema, `npm run openapi` writes the file again.
test('docs/openapi.json is what the routes and their schemas generate', async () => {
  const document = openApi(allRoutes((await startRig()).relay), version);
  await expect(`${JSON.stringify(document, null, 1)}\n`).toMatchFileSnapshot('../../docs/openapi.json');
});
