import { signal } from '@preact/signals';
import type { ComponentType } from 'preact';
import { useEffect } from 'preact/hooks';
import { Empty } from '../ui/empty.tsx';
import { Page } from '../ui/page.tsx';

/** A screen whose code is fetched when it is first opened. */
export function lazyScreen(title: string, load: () => Promise<ComponentType>): ComponentType {
  const screen = signal<ComponentType | 'loading' | 'failed'>('loading');
  const fetchScreen = async () => {
    screen.value = await load().catch(() => 'failed' as const);
  };

  return function LazyScreen() {
    useEffect(() => void fetchScreen(), []);
    const Screen = screen.value;
    if (typeof Screen !== 'string') return <Screen />;
    return (
      <Page title={title} summary={Screen === 'loading' ? 'Loading…' : undefined}>
        {Screen === 'failed' && <Broken title="This screen did not load" />}
      </Page>
    );
  };
}

export function Broken({ title }: { title: string }) {
  return (
    <Empty look={{ tone: 'warn', icon: 'alert' }} title={title}>
      <p>Check your connection and reload. Answers you have given are kept.</p>
      <button type="button" class="button primary" onClick={() => location.reload()}>
        Reload
      </button>
    </Empty>
  );
}
