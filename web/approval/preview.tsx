import './preview.css';
import { visible, visibleLine } from '../../server-push-relay/protocol/text.ts';

const tones: Record<string, string> = { '+': 'good', '-': 'bad' };

/** Plain `text`, then the `lines` of a diff or command with their signs in a gutter. */
export function Preview({ text, lines }: { text: string; lines: string[] }) {
  if (!text && !lines.length) return null;
  return (
    <pre class="preview">
      {text && <span class="preview-text">{visible(text)}</span>}
      {lines.map((line, index) => {
        const sign = /^[-+$]/.exec(line)?.[0] ?? '';
        return (
          <span key={index} class="preview-line" data-tone={tones[sign]}>
            <b>{sign}</b>
            <span>{visibleLine(line.slice(sign.length))}</span>
          </span>
        );
      })}
    </pre>
  );
}
