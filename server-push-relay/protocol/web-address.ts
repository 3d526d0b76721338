/** A web address as a person typed it, in full and without its trailing slash. Undefined when it is not one. */
export function readWebAddress(text: string, defaultScheme: 'http' | 'https'): string | undefined {
  const typed = text.trim();
  const scheme = /^(localhost|127\.|\[::1\])/i.test(typed) ? 'http' : defaultScheme;
  const whole = typed.includes('://') ? typed : `${scheme}://${typed}`;
  const url = URL.canParse(whole) ? new URL(whole) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search || url.hash)
    return undefined;
  return url.origin + url.pathname.replace(/\/+$/, '');
}

export const WEB_ADDRESS_ADVICE = 'Use an http or https address with no password, query or fragment.';
