import type {
  PublicKeyCredentialCreationOptionsJSON,
  PublicKeyCredentialRequestOptionsJSON,
} from '@simplewebauthn/browser';
import { describeFailure } from '../../sw/client/errors.ts';
import { hasWebAuthn, NO_WEBAUTHN } from './passkey-support.ts';

function prompt() {
  if (!hasWebAuthn) throw new Error(NO_WEBAUTHN);
  return import('./passkey-prompt.ts');
}

/** Sends a request bare and, if the relay answers with a challenge, once more with a passkey's assertion. */
export async function withPasskey<T>(send: (passkey?: unknown) => Promise<T>) {
  try {
    return await send();
  } catch (error) {
    const { code, challenge } = describeFailure(error);
    if (code !== 'passkey_required' || !challenge) throw error;
    const optionsJSON = challenge as PublicKeyCredentialRequestOptionsJSON;
    return send(await (await prompt()).authenticate(optionsJSON));
  }
}

export const createPasskey = async (optionsJSON: PublicKeyCredentialCreationOptionsJSON) =>
  (await prompt()).register(optionsJSON);
