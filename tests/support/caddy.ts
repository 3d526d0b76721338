import { createHash, X509Certificate } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { findProgram } from './find-program.ts';
import { chosenProgram, startServer } from './outside-program.ts';
import { tempDir } from './temp.ts';

export const HOW_TO_INSTALL_CADDY = 'Install Caddy (apt-get install caddy), or set NOD_TEST_CADDY';

export const findCaddy = () => chosenProgram('NOD_TEST_CADDY') ?? findProgram('caddy');

/** Keeps Caddy on loopback, with a certificate authority of its own that nothing else is told to trust. */
const isolation = (storage: string) => `{
  admin off
  default_bind 127.0.0.1
  auto_https disable_redirects
  local_certs
  skip_install_trust
  ocsp_stapling off
  storage file_system "${storage}"
}
`;

/** Serves `site`, a Caddyfile block for a port of `localhost`, over TLS until the test ends. */
export async function startCaddy(site: string) {
  const home = tempDir();
  const [config, storage] = [join(home, 'Caddyfile'), join(home, 'storage')];
  writeFileSync(config, isolation(storage) + site);
  const ready = /certificate obtained successfully/;
  const { log, stop } = await startServer(findCaddy(), ['run', '--config', config], { home, ready });

  const { publicKey } = new X509Certificate(
    readFileSync(join(storage, 'certificates/local/localhost/localhost.crt')),
  );
  const keyHash = createHash('sha256')
    .update(publicKey.export({ type: 'spki', format: 'der' }))
    .digest('base64');
  return {
    /** Makes one Chromium accept this certificate and no other. */
    trustFlag: `--ignore-certificate-errors-spki-list=${keyHash}`,
    rootCertificate: join(storage, 'pki/authorities/local/root.crt'),
    /** Every line of Caddy's default log so far. */
    log,
    stop,
  };
}
