import { mayDecide } from '../../approval/lookups.ts';
import { TestApprovalButton } from '../../approval/test-approval-button.tsx';
import { troubledBoxes } from '../../shell/health.tsx';
import { link } from '../../state/cache.ts';
import { notificationState, turnOnNotifications } from '../../state/notifications.ts';
import { Empty } from '../../ui/empty.tsx';
import { Icon } from '../../ui/icon.tsx';
import { InstallButton } from '../../ui/install-button.tsx';
import { TaskButton } from '../../ui/task-button.tsx';

/** An empty inbox is good news only when the relay and every box have been heard from. */
export function NothingWaiting() {
  if (link.value.status === 'connecting') {
    return (
      <Empty look={{ tone: 'neutral', icon: 'refresh' }} title="Checking…">
        <p>Asking the relay what is waiting.</p>
      </Empty>
    );
  }
  if (link.value.status === 'offline') {
    return (
      <Empty look={{ tone: 'warn', icon: 'offline' }} title="No way to tell yet">
        <p>An agent may be waiting. Fix the problem above to find out. Nod keeps trying.</p>
      </Empty>
    );
  }
  const nextSteps = (
    <>
      {mayDecide.value && <TestApprovalButton variant="primary" />}
      {notificationState.value === 'off' && (
        <TaskButton task={turnOnNotifications}>
          <Icon name="bell" /> Turn on notifications
        </TaskButton>
      )}
      <InstallButton />
    </>
  );
  return troubledBoxes.value.length ? (
    <Empty look={{ tone: 'warn', icon: 'box' }} title="Part of the picture is missing">
      <p>An agent may be waiting on a box that the relay cannot read. Fix the problem above to find out.</p>
      {nextSteps}
    </Empty>
  ) : (
    <Empty title="All clear">
      <p>
        When an agent needs a yes or no, it lands here. Any script can ask too, with <code>nod ask</code>.
      </p>
      {nextSteps}
    </Empty>
  );
}
