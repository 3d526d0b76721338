import { exactLabel } from '../../text/words.ts';
import { Icon } from '../../ui/icon.tsx';
import { icons } from '../../ui/more-icons.ts';

// An iPad calls itself a Mac, and no Mac has a touch screen.
const { userAgent, maxTouchPoints } = navigator;
const isIos = /iPhone|iPad/.test(userAgent) || (/Macintosh/.test(userAgent) && maxTouchPoints > 1);
const isInstalled = 'standalone' in navigator && navigator.standalone === true;

/** iOS pushes only to an app on the Home Screen, whose storage is apart from the browser's. */
export const needsHomeScreen = isIos && !isInstalled && isSecureContext;

/** Comes before the form on iOS: a code spent in the browser would not pair the installed app. */
export function HomeScreenGuide({ code, onSkip }: { code: string | null; onSkip: () => void }) {
  return (
    <section class="pair-form pair-guide panel stack">
      <h2>Add Nod to your Home Screen first</h2>
      <p class="hint">An iPhone or iPad gets notifications only there, and a code pairs only once.</p>
      <ol>
        <li>
          Tap <Icon name={icons.share} /> <strong>Share</strong>, which may be in the browser’s menu.
        </li>
        <li>
          Choose <strong>Add to Home Screen</strong>.
        </li>
        <li>
          Open Nod from there, and type{' '}
          {code ? (
            'this code within ten minutes:'
          ) : (
            <>
              the code from <code>nod pair</code>.
            </>
          )}
        </li>
      </ol>
      {code && <p class="pair-code">{exactLabel(code)}</p>}
      <button type="button" class="button" onClick={onSkip}>
        Continue in the browser
      </button>
    </section>
  );
}
