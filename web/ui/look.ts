import type { IconName } from './icon.tsx';

export type Tone = 'neutral' | 'good' | 'bad' | 'warn' | 'info';

/** A state is never told by colour alone, so a tone always comes with an icon. */
export interface Look {
  tone: Tone;
  icon: IconName;
}
