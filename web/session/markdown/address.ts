/** Where a link really leads, with look-alike hosts in punycode. Null for one that must not be a link. */
export function webAddress(href: string): string | null {
  if (!/^https?:\/\//i.test(href)) return null;
  try {
    const url = new URL(href);
    // `https://bank.example@evil.example` reads as one host and opens another.
    return url.username || url.password ? null : url.href;
  } catch {
    return null;
  }
}
