import { TestApprovalButton } from '../../approval/test-approval-button.tsx';
import { troubledBoxes } from '../../shell/health.tsx';
import { mayDecide } from '../../state/lookups.ts';
import { notificationState, turnOnNotifications } from '../../state/notifications.ts';
import { Empty } from '../../ui/empty.tsx';
import { Icon } from '../../ui/icon.tsx';
import { InstallButton } from '../../ui/install-button.tsx';
import { TaskButton } from '../../ui/task-button.tsx';

export function AllClear() {
  return troubledBoxes.value.length ? (
    <Empty look={{ tone: 'warn', icon: 'box' }} title="Part of the picture is missing">
      <p>An agent may be waiting on a box that the relay cannot read. Fix the problem above to find out.</p>
      <NextSteps />
    </Empty>
  ) : (
    <Empty title="All clear">
      <p>
        When an agent needs a yes or no, it lands here. Any script can ask too, with <code>nod ask</code>.
      </p>
      <NextSteps />
    </Empty>
  );
}

/** What there is to do while nothing is waiting. */
function NextSteps() {
  return (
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
}
