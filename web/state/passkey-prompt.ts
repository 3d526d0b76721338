import {
  type PublicKeyCredentialCreationOptionsJSON,
  type PublicKeyCredentialRequestOptionsJSON,
  startAuthentication,
  startRegistration,
} from '@simplewebauthn/browser';

const problems = new Map([
  ['InvalidStateError', 'This device already has a passkey for Nod.'],
  ['SecurityError', 'Passkeys do not work at this address. Settings shows the one to use, under Passkeys.'],
]);

/** Browsers give one error for a cancel, a timeout and a missing passkey, so that a site cannot tell which. */
async function explained<T>(ceremony: Promise<T>, notAllowed: string) {
  try {
    return await ceremony;
  } catch (error) {
    const problem =
      error instanceof Error && (error.name === 'NotAllowedError' ? notAllowed : problems.get(error.name));
    throw problem ? new Error(problem, { cause: error }) : error;
  }
}

export const authenticate = (optionsJSON: PublicKeyCredentialRequestOptionsJSON) =>
  explained(
    startAuthentication({ optionsJSON }),
    'The passkey prompt was cancelled or found no passkey. Try again, or if this device has none, add one in Settings, under Passkeys.',
  );

export const register = (optionsJSON: PublicKeyCredentialCreationOptionsJSON) =>
  explained(
    startRegistration({ optionsJSON }),
    'The prompt was cancelled or failed, so no passkey was added. Check that this device has a screen lock, and try again.',
  );
