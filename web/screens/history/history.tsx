import '../../ui/form.css';
import { useEffect, useRef, useState } from 'preact/hooks';
import { Detail } from '../../approval/detail.tsx';
import { historyHref, route } from '../../shell/route.ts';
import { Empty } from '../../ui/empty.tsx';
import { Page } from '../../ui/page.tsx';
import { Split } from '../../ui/split.tsx';
import { useListKeys } from '../../ui/use-list-keys.ts';
import { wide } from '../../ui/viewport.ts';
import { Answers } from './answers.tsx';
import { ResultList } from './result-list.tsx';
import { useResults } from './use-results.ts';

/** The relay refuses a longer one. */
const QUERY_CHARS = 200;

/** On a phone the detail replaces the list, and Back should not lose the place in a long one. */
function useReturnToRow(opened: string | null) {
  const last = useRef(opened);
  useEffect(() => {
    const href = !opened && last.current && historyHref(last.current);
    last.current = opened;
    const row = href ? document.querySelector<HTMLElement>(`.row > [href="${CSS.escape(href)}"]`) : null;
    row?.scrollIntoView({ block: 'center' });
    row?.focus({ preventScroll: true });
  }, [opened]);
}

export function History() {
  const [typed, setTyped] = useState('');
  const query = typed.trim();
  const results = useResults(query);
  const { shown, fetched } = results;
  const id = route.value.item ?? (wide.value ? shown[0]?.id : undefined);
  const index = shown.findIndex((approval) => approval.id === id);
  useListKeys(shown, index, historyHref);
  useReturnToRow(route.value.item);

  const detail = id && (
    <>
      <Detail key={id} id={id} listed={shown[index]} />
      <Answers
        key={`answers to ${id}`}
        id={id}
        listed={shown[index]}
        known={fetched.find((item) => item.id === id && item.settledAt !== null)?.answers}
      />
    </>
  );
  if (detail && !wide.value) {
    return (
      <Page title="History" back="#/history">
        {detail}
      </Page>
    );
  }
  if (!typed && !id && !shown.length) {
    return (
      <Page title="History">
        <Empty look={{ tone: 'neutral', icon: 'history' }} title="Nothing answered yet">
          <p>Answer something in the inbox and it is kept here, with who answered and when.</p>
        </Empty>
      </Page>
    );
  }

  const list = <ResultList results={results} searching={query !== ''} chosen={id} />;
  return (
    <Page title="History">
      <input
        type="search"
        class="input"
        aria-label="Search history"
        placeholder="Search history"
        maxLength={QUERY_CHARS}
        autocapitalize="off"
        spellcheck={false}
        value={typed}
        onInput={(event) => setTyped(event.currentTarget.value)}
      />
      {wide.value ? <Split list={list}>{detail}</Split> : list}
    </Page>
  );
}
