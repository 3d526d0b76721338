import type { Usage } from '#protocol/usage.ts';
import { Bar } from '../../ui/bar.tsx';
import { FigureTable } from './figure-table.tsx';
import { percent, whole } from './figures.ts';

export function ContextUsed({ usage: { contextUsed, contextWindow } }: { usage: Usage }) {
  const share = contextUsed !== null && contextWindow ? contextUsed / contextWindow : null;
  return (
    <div class="report-part">
      <h3>
        Context used <span>{percent(share)}</span>
      </h3>
      {share !== null && <Bar parts={[share]} full={1} />}
      {(contextUsed ?? contextWindow) !== null && (
        <p class="report-scale" aria-hidden="true">
          <span>Tokens: {whole(contextUsed)}</span>
          <span>Window: {whole(contextWindow)}</span>
        </p>
      )}
      <div class="unseen">
        <FigureTable
          caption="Context used"
          columns={['Context', 'Tokens']}
          rows={[
            ['Used', whole(contextUsed)],
            ['Window', whole(contextWindow)],
          ]}
        />
      </div>
    </div>
  );
}
