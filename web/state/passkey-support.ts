export const hasWebAuthn = 'PublicKeyCredential' in globalThis;
export const NO_WEBAUTHN = isSecureContext
  ? 'This browser cannot use passkeys. Open Nod in another one.'
  : 'Passkeys need HTTPS. Open Nod at an https address.';
