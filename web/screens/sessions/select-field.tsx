import { useId } from 'preact/hooks';

interface Props {
  name: string;
  choices: { id: string; text: string }[];
  chosen: string;
  onChoose: (id: string) => void;
}

export function SelectField({ name, choices, chosen, onChoose }: Props) {
  const id = useId();
  return (
    <div class="field">
      <label for={id}>{name}</label>
      <select id={id} class="input" value={chosen} onChange={(event) => onChoose(event.currentTarget.value)}>
        {choices.map((choice) => (
          <option key={choice.id} value={choice.id}>
            {choice.text}
          </option>
        ))}
      </select>
    </div>
  );
}
