import './markdown.css';
import { signal } from '@preact/signals';
import { useEffect, useMemo } from 'preact/hooks';
import { Prose } from '../../text/prose.tsx';
import type { formatMarkdown } from './format.tsx';

const formatter = signal<typeof formatMarkdown | null>(null);

async function loadFormatter() {
  try {
    formatter.value ??= (await import('./format.tsx')).formatMarkdown;
  } catch {
    // Offline before the first load: plain text says the same, and the next message tries again.
  }
}

export function Markdown({ text }: { text: string }) {
  const format = formatter.value;
  useEffect(() => void loadFormatter(), []);
  const nodes = useMemo(() => format?.(text), [format, text]);
  return (
    <div class="markdown">
      {nodes ?? (
        <p class="markdown-plain">
          <Prose text={text} />
        </p>
      )}
    </div>
  );
}
