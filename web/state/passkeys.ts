import type {
  PublicKeyCredentialCreationOptionsJSON,
  PublicKeyCredentialRequestOptionsJSON,
} from '@simplewebauthn/browser';
import { describeFailure } from '../../sw/client/errors.ts';

type WebAuthn = typeof import('@simplewebauthn/browser');

export const hasWebAuthn = 'PublicKeyCredential' in globalThis;
export const NO_WEBAUTHN = isSecureContext
  ? 'This browser cannot use passkeys. Open Nod in another one.'
  : 'Passkeys need HTTPS. Open Nod at an https address.';

const problems = new Map([
  // Browsers give one error for a cancel, a timeout and a missing passkey, so that a site cannot tell which.
  ['NotAllowedError', 'The passkey prompt was cancelled or found no passkey, so nothing changed.'],
  ['InvalidStateError', 'This device already has a passkey for Nod.'],
  ['SecurityError', 'Passkeys do not work at this address. Settings shows the one to use.'],
]);

async function prompt<T>(ceremony: (webAuthn: WebAuthn) => Promise<T>) {
  if (!hasWebAuthn) throw new Error(NO_WEBAUTHN);
  try {
    return await ceremony(await import('@simplewebauthn/browser'));
  } catch (error) {
    const problem = error instanceof Error && problems.get(error.name);
    throw problem ? new Error(problem) : error;
  }
}

/** Sends a request bare and, if the relay answers with a challenge, once more with a passkey's assertion. */
export async function withPasskey<T>(send: (passkey?: unknown) => Promise<T>) {
  try {
    return await send();
  } catch (error) {
    const { code, challenge } = describeFailure(error);
    if (code !== 'passkey_required' || !challenge) throw error;
    const optionsJSON = challenge as PublicKeyCredentialRequestOptionsJSON;
    return send(await prompt((webAuthn) => webAuthn.startAuthentication({ optionsJSON })));
  }
}

export const createPasskey = (optionsJSON: PublicKeyCredentialCreationOptionsJSON) =>
  prompt((webAuthn) => webAuthn.startRegistration({ optionsJSON }));
