import {
  type PublicKeyCredentialCreationOptionsJSON,
  type PublicKeyCredentialRequestOptionsJSON,
  startAuthentication,
  startRegistration,
} from '@simplewebauthn/browser';

const problems = new Map([
  // Browsers give one error for a cancel, a timeout and a missing passkey, so that a site cannot tell which.
  ['NotAllowedError', 'The passkey prompt was cancelled or found no passkey, so nothing changed.'],
  ['InvalidStateError', 'This device already has a passkey for Nod.'],
  ['SecurityError', 'Passkeys do not work at this address. Settings shows the one to use.'],
]);

async function explained<T>(ceremony: Promise<T>) {
  try {
    return await ceremony;
  } catch (error) {
    const problem = error instanceof Error && problems.get(error.name);
    throw problem ? new Error(problem) : error;
  }
}

export const authenticate = (optionsJSON: PublicKeyCredentialRequestOptionsJSON) =>
  explained(startAuthentication({ optionsJSON }));

export const register = (optionsJSON: PublicKeyCredentialCreationOptionsJSON) =>
  explained(startRegistration({ optionsJSON }));
