import type { Approval } from '#protocol/approval.ts';
import { projectOf } from '#protocol/heading.ts';
import { sessionHref } from '../shell/route.ts';
import { boxName, findSession, sessionName } from '../state/lookups.ts';
import { exactLabel, label } from '../text/words.ts';
import { Icon } from '../ui/icon.tsx';
import { Asker } from './asker.tsx';
import { Countdown } from './countdown.tsx';

/** One line for agent, project and machine, which unfolds to the whole path. Then the session and the time left. */
export function Origin({ approval }: { approval: Approval }) {
  const { id, boxId, sessionId, asker } = approval;
  const session = sessionId ? findSession(boxId, sessionId) : undefined;
  const folder = asker?.folder ?? approval.folder ?? null;
  const isScript = boxId === 'desk' && asker;
  const agent = isScript ? label(asker.name, 60) : boxName(boxId);
  // A token's name is the relay's word, so it says more of a machine than the host that the caller gives.
  const machine = isScript || asker?.name === 'terminal' ? asker?.host : asker?.name;
  const line = (
    <>
      <b>
        <bdi>{agent}</bdi>
      </b>
      {[folder && projectOf(folder), machine].map(
        (name) => name && [' · ', <bdi key={name}>{exactLabel(name, 60)}</bdi>],
      )}
    </>
  );
  return (
    <div class="card-origin hint steady">
      {folder || machine ? (
        <details>
          <summary>{line}</summary>
          <Asker asker={asker ?? { name: agent, host: null, folder }} folderChars={4096} />
        </details>
      ) : (
        <p>{line}</p>
      )}
      {session ? (
        <a href={`${sessionHref(session)}?ask=${encodeURIComponent(id)}`}>
          <Icon name="terminal" size={15} /> <span>{sessionName(approval)}</span>
        </a>
      ) : (
        sessionId && <p>{sessionName(approval)}</p>
      )}
      <Countdown approval={approval} />
    </div>
  );
}
