import { TestApprovalButton } from '../../approval/test-approval-button.tsx';
import { mayDecide } from '../../state/lookups.ts';
import { notificationState, turnOnNotifications } from '../../state/notifications.ts';
import { Icon } from '../../ui/icon.tsx';
import { InstallButton } from '../../ui/install-button.tsx';
import { TaskButton } from '../../ui/task-button.tsx';

/** What there is to do while nothing is waiting. */
export function NextSteps() {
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
