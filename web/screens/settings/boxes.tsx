import { boxes, link } from '../../state/cache.ts';
import { label, lookUp, plainWord } from '../../text/words.ts';
import { Row } from '../../ui/row.tsx';
import { Section } from '../../ui/section.tsx';

const statuses = { online: 'Online', unreachable: 'Unreachable', unauthorized: 'Sign-in problem' };

export function Boxes() {
  const current = link.value.status === 'online';
  if (!boxes.value.length) return null;
  return (
    <Section title="Boxes">
      <ul class="panel">
        {boxes.value.map(({ id, name, status }) => {
          const trouble = status === 'paused' ? 'warn' : 'bad';
          const tone = status !== 'online' ? trouble : current ? 'good' : 'neutral';
          return (
            <Row key={id} tone={tone} icon="box" title={label(name)}>
              {lookUp(statuses, status) ?? plainWord(status)}
              {!current && ' when last checked'}
            </Row>
          );
        })}
      </ul>
    </Section>
  );
}
