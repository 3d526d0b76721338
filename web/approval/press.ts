/** A second press this soon is a bounce, and a steady run of answers is slower. */
const BOUNCE_MS = 350;
/** A click that the system counts as the second of two may come later. */
const DOUBLE_CLICK_MS = 600;
/** How much of a card must show, clear of the tabs and the legend. */
const IN_VIEW_PX = 60;
const COVERED_PX = 100;

let lastAnswerAt = -Infinity;

export const markAnswered = (press: Event) => (lastAnswerAt = press.timeStamp);

/** Why a press on `card` cannot be taken as meant for it, if it cannot. */
export function doubtAbout(press: Event, card: Element | null, guarded: boolean) {
  const byKey = press instanceof KeyboardEvent;
  const bounceMs = byKey ? BOUNCE_MS : (press as UIEvent).detail > 1 ? DOUBLE_CLICK_MS : 0;
  if (press.timeStamp - lastAnswerAt < bounceMs) {
    // A key that chatters answers once, however long it goes on.
    if (byKey) markAnswered(press);
    return 'That was a double press.';
  }
  if (guarded) return 'This card had only just appeared, moved or changed.';
  const box = byKey && card?.getBoundingClientRect();
  if (box && (box.bottom < IN_VIEW_PX || box.top > innerHeight - COVERED_PX - IN_VIEW_PX))
    return 'The selected request is out of view.';
  return null;
}
