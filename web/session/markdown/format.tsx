import type { MarkedToken, Token, Tokens } from 'marked';
import { type ComponentChild, h } from 'preact';
import { visible } from '../../../server-push-relay/protocol/text.ts';
import { webAddress } from './address.ts';
import { decodeEntities } from './entities.ts';
import { lex } from './lex.ts';

/** Null when the text is better shown plain. */
export function formatMarkdown(text: string): ComponentChild[] | null {
  // Marked before lexing too, because the lexer trims some hidden characters away.
  const tokens = lex(visible(text.replaceAll('\r\n', '\n')));
  return tokens && nodes(tokens);
}

const nodes = (tokens: Token[]) => (tokens as MarkedToken[]).map(node);
const decoded = (text: string) => visible(decodeEntities(text));
const titleOf = ({ title }: Tokens.Link | Tokens.Image) => (title ? ` “${decoded(title)}”` : '');

function node(token: MarkedToken): ComponentChild {
  switch (token.type) {
    case 'space':
      return null;
    case 'text':
      // From `raw`, because the lexer has decoded some of the entities in `text` already.
      return token.tokens ? nodes(token.tokens) : decoded(token.raw);
    case 'escape':
      return visible(token.text);
    case 'paragraph':
      return <p>{nodes(token.tokens)}</p>;
    case 'heading':
      // Not a real heading: an agent's text must not pass for a part of the app's outline.
      return (
        <p class="markdown-heading" data-depth={token.depth}>
          {nodes(token.tokens)}
        </p>
      );
    case 'blockquote':
    case 'strong':
    case 'em':
    case 'del':
      return h(token.type, null, nodes(token.tokens));
    case 'br':
    case 'hr':
      return h(token.type, null);
    case 'codespan':
      return <code>{visible(token.text)}</code>;
    case 'code':
      return (
        <pre>
          {token.lang && <small>{visible(token.lang)}</small>}
          {visible(token.text)}
        </pre>
      );
    case 'list': {
      const items = token.items.map((item) => h('li', null, nodes(item.tokens)));
      return token.ordered ? <ol start={Number(token.start)}>{items}</ol> : <ul>{items}</ul>;
    }
    case 'checkbox':
      return token.checked ? '☑ ' : '☐ ';
    case 'table':
      return table(token);
    case 'link':
      return link(token);
    case 'image':
      return `[Image${token.text && `: ${decoded(token.text)}`}] (${decoded(token.href)})${titleOf(token)}`;
    case 'html':
      return token.block ? source(token) : visible(token.raw);
    default:
      return source(token);
  }
}

const source = (token: Token) => <p class="markdown-plain">{visible(token.raw.trimEnd())}</p>;

/** Only the address itself can be tapped, so a label can never stand in for it. */
function link(token: Tokens.Link) {
  const bare = !token.raw.startsWith('[');
  const href = bare ? token.href : decodeEntities(token.href);
  const address = webAddress(href);
  const target = address && (
    <a href={address} target="_blank" rel="noopener noreferrer">
      {address}
    </a>
  );
  if (bare) return target ?? visible(token.text);
  if (target && token.text === token.href) return [target, titleOf(token)];
  return [nodes(token.tokens), ' (', target ?? visible(href), ')', titleOf(token)];
}

function table({ header, rows }: Tokens.Table) {
  const row = (tag: 'th' | 'td', cells: Tokens.TableCell[]) => (
    <tr>{cells.map((cell) => h(tag, { 'data-align': cell.align }, nodes(cell.tokens)))}</tr>
  );
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard can only scroll what it can focus
    <div class="markdown-table" tabIndex={0}>
      <table>
        <thead>{row('th', header)}</thead>
        <tbody>{rows.map((cells) => row('td', cells))}</tbody>
      </table>
    </div>
  );
}
