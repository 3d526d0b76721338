import { readFileSync } from 'node:fs';
import { createSecureContext } from 'node:tls';
import { messageOf, NodError } from '#protocol/errors.ts';

export interface TlsFiles {
  cert: string;
  key: string;
}

export function tlsFiles(cert: string | undefined, key: string | undefined): TlsFiles | undefined {
  if (cert && key) return { cert, key };
  if (cert || key) throw new NodError('invalid', '--tls-cert and --tls-key go together.');
  return undefined;
}

export function readTls(files: TlsFiles) {
  try {
    const pem = { cert: readFileSync(files.cert), key: readFileSync(files.key) };
    createSecureContext(pem);
    return pem;
  } catch (error) {
    throw new NodError('invalid', `Cannot use ${files.cert} and ${files.key} for TLS: ${messageOf(error)}`);
  }
}
