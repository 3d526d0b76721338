import { checkNotice } from '../ambiguity.ts';
import { type DeskFlags, deskLink } from '../desk-link.ts';
import { type DetailFlags, readDetail, withDetailOptions } from '../detail.ts';
import { withDeskOptions } from '../options.ts';
import { interruption, orAfter } from '../patience.ts';
import { NOTICE_SECONDS, sendNotice } from '../send-notice.ts';
import { GuardedCommand } from '../words.ts';

async function notify(words: string[], flags: DeskFlags & DetailFlags & { key?: string }) {
  const relay = deskLink(flags);
  const notice = { text: words.join(' '), key: flags.key, ...(await readDetail(flags)) };
  await sendNotice(relay, notice, orAfter(interruption(), NOTICE_SECONDS));
}

export const notifyCommand = () =>
  withDeskOptions(
    withDetailOptions(new GuardedCommand('notify', checkNotice))
      .description('tell every device something that needs no answer: exits 0 once the relay has it')
      .argument('<text...>', 'in quotes, and after -- if it could start with a dash')
      .option('--key <key>', 'names this notice, which is then sent at most once'),
  ).action(notify);
