import './row.css';
import type { ComponentChildren } from 'preact';
import { Icon } from './icon.tsx';
import type { Look } from './look.ts';

interface Props extends Look {
  title: string;
  href?: string;
  current?: boolean;
  end?: ComponentChildren;
  children?: ComponentChildren;
}

/** One item of a `<ul class="panel">`. */
export function Row({ tone, icon, title, href, current, end, children }: Props) {
  const content = (
    <>
      <span class="row-icon" data-tone={tone}>
        <Icon name={icon} />
      </span>
      <span class="row-text">
        <strong dir="ltr">{title}</strong>
        <span class="hint">{children}</span>
      </span>
      {end}
    </>
  );
  return (
    <li class="row">
      {href ? (
        <a href={href} aria-current={current ? 'true' : undefined}>
          {content}
        </a>
      ) : (
        <div>{content}</div>
      )}
    </li>
  );
}
