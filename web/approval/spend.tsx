import { lazyPart } from '../shell/lazy.tsx';
import { label } from '../text/words.ts';

export const SpendLead = lazyPart(
  async () => (await import('./spend-lead.tsx')).SpendLead,
  (_failed, { approval, titleId }) => <h2 id={titleId}>{label(approval.title)}</h2>,
);
