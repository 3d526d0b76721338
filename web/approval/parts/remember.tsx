import { useState } from 'preact/hooks';
import { limits } from '#protocol/limits.ts';
import type { RuleName } from '#protocol/rule.ts';
import { sessionName } from '../../state/lookups.ts';
import { label, lookUp } from '../../text/words.ts';
import { Dialog } from '../../ui/dialog.tsx';
import type { PartsProps } from '../composed.ts';
import { Preview } from '../preview.tsx';

const HOURS = limits.ruleLifeMs / 3_600_000;

const covers: Record<string, string> = {
  command: 'this exact command again',
  edits: 'edits inside this workspace',
};

/** A rule takes two presses, the second in a dialog that says what it covers. Key it by digest. */
export function Remember({
  offer,
  approval,
  asking,
  guarded,
  obstacle,
  allow,
}: PartsProps & { offer: RuleName }) {
  const [opening, setOpening] = useState<UIEvent | null>(null);

  async function confirm() {
    if (obstacle || guarded) throw new Error(obstacle ?? 'This card had only just moved. Press again.');
    allow(new UIEvent('click', { detail: opening?.detail && 1 }), offer.id);
  }

  return (
    <>
      <button type="button" class="text-button" aria-haspopup="dialog" onClick={setOpening}>
        Don’t ask again…
      </button>
      {opening && asking && (
        <Dialog
          title="Approve, and don’t ask again?"
          no="Cancel"
          yes="Approve and remember"
          worksOffline
          task={confirm}
          onClose={() => setOpening(null)}
        >
          <p>
            Nod will approve <b>{lookUp(covers, offer.id) ?? label(offer.label)}</b> without asking you, in
            this session ({sessionName(approval)}), for up to {HOURS} hours.
          </p>
          {offer.id === 'command' && <Preview text={approval.subject ?? ''} lines={[]} />}
          <p class="hint">
            {offer.id === 'edits' &&
              'It still asks about what cannot be undone or may run later, such as dot files and hooks. '}
            Each use is in History. End the rule in the session or in Settings.
          </p>
        </Dialog>
      )}
    </>
  );
}
