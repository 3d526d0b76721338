import { computed } from '@preact/signals';
import type { Approval } from '../../server-push-relay/protocol/approval.ts';
import { sessionKey } from '../../server-push-relay/protocol/keys.ts';
import { hasRole } from '../../server-push-relay/protocol/roles.ts';
import { approvals, boxes, device, sessions } from '../state/cache.ts';
import { label } from '../text/words.ts';

export const pendingCount = computed(() => approvals.value.filter((a) => a.status === 'pending').length);

export const mayDecide = computed(() => !!device.value && hasRole(device.value.role, 'approver'));

const sessionTitles = computed(
  () => new Map(sessions.value.map((session) => [sessionKey(session.boxId, session.id), session.title])),
);

export const boxName = (boxId: string) => label(boxes.value.find((box) => box.id === boxId)?.name ?? boxId);

export function sessionName({ boxId, sessionId }: Approval): string | null {
  if (!sessionId) return null;
  // Generated ids differ at their end.
  const shortId = sessionId.length > 12 ? `…${sessionId.slice(-8)}` : sessionId;
  return label(sessionTitles.value.get(sessionKey(boxId, sessionId)) ?? shortId, 48);
}
