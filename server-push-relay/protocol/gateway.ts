/** Carries a program's token where a gateway in front of the relay wants `Authorization` for itself. */
export const TOKEN_HEADER = 'x-nod-token';

/**
 * Behind a gateway the app sends every request as a POST of this type, whose body begins with a line that has the real
 * method and the token. Proxies log headers that they do not know to be secret, and a cookie would also go to the
 * host's other ports.
 */
export const WRAPPED_TYPE = 'application/vnd.nod.request';

export const wrapBody = (method: string, token: string, json = '') => `${method} ${token}\n${json}`;

/** An address that no cache answers, so that a gateway can show its login. It leads back to the app's route in `to`. */
export const SIGN_IN_PATH = 'sign-in';

/** In the relay's 401, beside `error`. Only a token that came and was refused says that its holder is revoked. */
export interface TokenVerdict {
  tokenArrived: boolean;
}

/** The statuses with which gateways turn away someone who is not signed in. The API itself never redirects. */
export const looksLikeGateway = (status: number) => [302, 303, 307, 401, 403].includes(status);
