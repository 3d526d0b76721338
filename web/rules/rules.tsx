import '../ui/row.css';
import './rules.css';
import { useComputed } from '@preact/signals';
import { useState } from 'preact/hooks';
import type { Rule } from '#protocol/rule.ts';
import { describeFailure } from '../../sw/client/errors.ts';
import type { SessionRef } from '../../sw/client/session-path.ts';
import { Preview } from '../approval/preview.tsx';
import { callRelay } from '../state/actions.ts';
import { approvals, offline } from '../state/cache.ts';
import { now } from '../state/clock.ts';
import { boxName, mayDecide, sessionName } from '../state/lookups.ts';
import { clockTime } from '../text/dates.ts';
import { timeLeft } from '../text/time.ts';
import { label } from '../text/words.ts';
import { Ago } from '../ui/ago.tsx';
import { Failure } from '../ui/notice.tsx';
import { pageVisible } from '../ui/page-visible.ts';
import { Section } from '../ui/section.tsx';
import { TaskButton } from '../ui/task-button.tsx';
import { useRules } from './use-rules.ts';

/** The state says nothing of a rule that is ended elsewhere. */
const REREAD_MS = 5000;

/** The rules of one session, if it has any, or else all of them. */
export function Rules({ session }: { session?: SessionRef }) {
  const cause = useComputed(() => {
    const approved = approvals.value.filter(({ status, rule }) => status === 'approved' && !rule);
    return pageVisible.value && `${Math.floor(now.value / REREAD_MS)} ${approved.length}`;
  });
  const { reply, failure } = useRules(cause.value);
  // One that is ended here keeps its row, so that a second tap does not end the next.
  const [ended, setEnded] = useState<Rule[]>([]);
  const isEnded = ({ id }: Rule) => ended.some((rule) => rule.id === id);
  const rules = [...ended, ...(reply?.rules ?? []).filter((rule) => !isEnded(rule))]
    .filter(({ boxId, sessionId }) => !session || (boxId === session.boxId && sessionId === session.id))
    .sort((a, b) => a.expiresAt - b.expiresAt);
  if (session && !rules.length) return null;

  async function end(rule: Rule) {
    await callRelay('DELETE', `api/rules/${encodeURIComponent(rule.id)}`).catch((error) => {
      if (describeFailure(error).code !== 'not_found') throw error;
    });
    setEnded((earlier) => [...earlier, rule]);
  }

  return (
    <Section title="Rules">
      {rules.length > 0 && (
        <ul class="panel rules">
          {rules.map((rule) => (
            <RuleRow
              key={rule.id}
              rule={rule}
              placed={!session}
              ended={isEnded(rule)}
              onEnd={() => end(rule)}
            />
          ))}
        </ul>
      )}
      {offline.value ? (
        <p class="hint">
          Rules go on approving while you are offline.{' '}
          {reply ? (
            <>
              These were read <Ago time={reply.fetchedAt} />. Ending one needs a connection.
            </>
          ) : (
            'Reading or ending them needs a connection.'
          )}
        </p>
      ) : (
        <Failure message={failure && `The rules could not be read. ${failure}`} />
      )}
      {reply && !rules.length && !failure && !offline.value && (
        <p class="hint">No rules. “Don’t ask again” on a request makes one, for its session.</p>
      )}
    </Section>
  );
}

interface RowProps {
  rule: Rule;
  /** Whether to say where it holds. */
  placed: boolean;
  ended: boolean;
  onEnd: () => Promise<void>;
}

function RuleRow({ rule, placed, ended, onEnd }: RowProps) {
  const left = rule.expiresAt - now.value;
  const over = ended || left <= 0;
  return (
    <li class="rule" data-over={over}>
      <div class="row-text">
        <strong>{rule.command === null ? label(rule.label) : 'This exact command'}</strong>
        <span class="hint">
          Made by {label(rule.madeBy)}
          {placed && ` · ${boxName(rule.boxId)} · ${sessionName(rule)}`}
        </span>
        <span class="hint">{over ? 'Ended' : `${timeLeft(left)}, until ${clockTime(rule.expiresAt)}`}</span>
      </div>
      {mayDecide.value && (
        <TaskButton variant="small danger" disabled={over || offline.value} task={onEnd}>
          End rule
        </TaskButton>
      )}
      <Preview text={rule.command ?? ''} lines={[]} />
    </li>
  );
}
