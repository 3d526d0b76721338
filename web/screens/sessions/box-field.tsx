import { useId } from 'preact/hooks';
import type { BoxInfo } from '#protocol/box.ts';
import { label, plainWord } from '../../text/words.ts';

interface Props {
  boxes: BoxInfo[];
  chosen: BoxInfo;
  onChoose: (id: string) => void;
}

export function BoxField({ boxes, chosen, onChoose }: Props) {
  const id = useId();
  if (boxes.length === 1) return <p class="hint">On {label(chosen.name)}</p>;
  return (
    <div class="field">
      <label for={id}>Box</label>
      <select
        id={id}
        class="input"
        value={chosen.id}
        onChange={(event) => onChoose(event.currentTarget.value)}
      >
        {boxes.map((box) => (
          <option key={box.id} value={box.id}>
            {label(box.name)}
            {box.status !== 'online' && ` (${plainWord(box.status)})`}
          </option>
        ))}
      </select>
    </div>
  );
}
