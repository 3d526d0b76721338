/** A gateway in front of the relay turned the request away. */
export const SIGN_IN = 'sign_in';
/** The request came to the relay without this device's token. */
export const TOKEN_LOST = 'token_lost';
/** A proxy got no reply from the relay, which may still have had the request. */
export const PROXY = 'proxy';

/** After these, the relay has provably not acted on a request. */
export const TURNED_AWAY = [SIGN_IN, TOKEN_LOST];
/** After these, the relay has given no word on a request. */
export const OUT_OF_REACH = ['unreachable', 'not_relay', PROXY, SIGN_IN, TOKEN_LOST];
