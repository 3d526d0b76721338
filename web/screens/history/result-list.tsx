import { offline } from '../../state/cache.ts';
import { count, label } from '../../text/words.ts';
import { Notice } from '../../ui/notice.tsx';
import { Days } from './days.tsx';
import type { Results } from './use-results.ts';

interface Props {
  results: Results;
  searching: boolean;
  chosen?: string;
}

/** The rows, and all that stands between them and the whole history. */
export function ResultList({ results, searching, chosen }: Props) {
  const { shown, loading, partial, failure, hasOlder, showOlder } = results;
  const limit = partial && <Limit results={results} searching={searching} />;
  return (
    <>
      {searching && limit}
      <p class={searching ? 'hint' : 'unseen'} role="status">
        {searching && summarise(results)}
      </p>
      <Days approvals={shown} chosen={chosen} />
      {!searching && limit}
      {hasOlder && !failure && shown.length > 0 && (
        <button type="button" class="button" aria-disabled={loading} onClick={showOlder}>
          {loading ? 'Loading…' : 'Show older'}
        </button>
      )}
    </>
  );
}

function summarise({ shown: { length }, loading, partial, hasOlder }: Results) {
  if (loading) return 'Searching…';
  if (length === 0) return partial ? 'No match among those.' : 'Nothing matches. Try fewer words.';
  return `${hasOlder && !partial ? 'The latest ' : ''}${count(length)} ${length === 1 ? 'match' : 'matches'}`;
}

function Limit({ results: { failure, retry }, searching }: Props) {
  const again = !offline.value && (
    <button type="button" class="button small" onClick={retry}>
      Try again
    </button>
  );
  return (
    <Notice tone="info" icon="info" role="status" action={again}>
      Only what this device already has is {searching ? 'searched' : 'listed'}.{' '}
      {offline.value ? 'Older asks need a connection.' : label(failure ?? '', 300)}
    </Notice>
  );
}
