import type { Page } from 'playwright-core';

/** Gives the page Chromium's virtual fingerprint reader. */
export async function addAuthenticator(page: Page) {
  const cdp = await page.context().newCDPSession(page);
  await cdp.send('WebAuthn.enable');
  const { authenticatorId } = await cdp.send('WebAuthn.addVirtualAuthenticator', {
    options: {
      protocol: 'ctap2',
      transport: 'internal',
      hasResidentKey: true,
      hasUserVerification: true,
      isUserVerified: true,
    },
  });
  return {
    skipVerification: (isBadUV: boolean) =>
      cdp.send('WebAuthn.setResponseOverrideBits', { authenticatorId, isBadUV }),
    answer: (challenge: object) =>
      page.evaluate(async (json) => {
        const publicKey = PublicKeyCredential.parseRequestOptionsFromJSON(json);
        return (await navigator.credentials.get({ publicKey })).toJSON();
      }, challenge),
  };
}
