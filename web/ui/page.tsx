import './page.css';
import type { ComponentChildren } from 'preact';
import { Health } from '../shell/health.tsx';
import { Icon } from './icon.tsx';

interface Props {
  title: string;
  summary?: string;
  /** Where Back leads, on a page that shows one item. */
  back?: string;
  children: ComponentChildren;
}

export function Page({ title, summary, back, children }: Props) {
  return (
    <div class="page">
      <div class="page-top steady">
        <header class="page-head">
          {back && (
            <a class="text-button" href={back}>
              <Icon name="back" /> Back
            </a>
          )}
          <h1 class={back ? 'unseen' : undefined}>{title}</h1>
          {summary && <p role="status">{summary}</p>}
        </header>
        <Health />
      </div>
      {children}
    </div>
  );
}
