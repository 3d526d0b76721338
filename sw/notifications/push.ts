import { catchUp } from '../background.ts';
import { readNotice } from './notice.ts';
import { whileDelivering } from './reflect.ts';
import { showBadge, showNotice } from './show.ts';

/** Shows the payload before anything else: the relay may be out of reach, and storage may be broken. */
export function onPush(event: PushEvent) {
  const notice = readNotice(event);
  return whileDelivering(notice, async () => {
    await showNotice(notice);
    if (notice.data.pending !== undefined) await showBadge(notice.data.pending);
    await catchUp();
  });
}
