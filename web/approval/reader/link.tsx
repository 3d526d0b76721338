import { webAddress } from '../../session/markdown/address.ts';
import { exactLabel } from '../../text/words.ts';

const PATH_CHARS = 60;

/** The host is never cut, and is in punycode, so that it cannot pass for another. */
export function Link({ href }: { href: string }) {
  const address = webAddress(href);
  if (!address) return <p class="hint">Not a link that Nod opens: {exactLabel(href, href.length)}</p>;
  const { protocol, host, pathname, search, hash } = new URL(address);
  const path = pathname + search + hash;
  return (
    <a class="reader-link" href={address} title={address} dir="ltr" target="_blank" rel="noopener noreferrer">
      <span>
        {protocol === 'http:' && 'http://'}
        <strong>{host}</strong>
        {path !== '/' && exactLabel(path, PATH_CHARS)}
      </span>
      <span aria-hidden="true">{'↗\ufe0e'}</span>
      <span class="unseen">(opens in a new tab)</span>
    </a>
  );
}
