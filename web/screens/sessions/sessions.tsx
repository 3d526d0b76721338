import './sessions.css';
import { sessionKey } from '#protocol/keys.ts';
import { SessionScreen } from '../../session/session.tsx';
import { route } from '../../shell/route.ts';
import { Page } from '../../ui/page.tsx';
import { wide } from '../../ui/viewport.ts';
import { SessionList } from './list.tsx';
import { NewSession } from './new.tsx';
import { NewTask } from './new-task.tsx';
import { PastSessionList } from './past.tsx';

export function Sessions() {
  const { item, subitem } = route.value;
  if (item && subitem) {
    const key = sessionKey(item, subitem);
    return (
      <div class="sessions-split">
        {wide.value && (
          <aside class="stack" aria-label="All sessions">
            <SessionList chosen={key} />
          </aside>
        )}
        <SessionScreen key={key} boxId={item} id={subitem} />
      </div>
    );
  }
  if (item === 'new') return <NewSession />;
  if (item === 'new-task') return <NewTask />;
  if (item === 'past') return <PastSessionList />;
  return (
    <Page title="Sessions">
      <SessionList />
    </Page>
  );
}
