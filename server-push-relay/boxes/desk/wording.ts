import type { ApprovalContent } from '../../protocol/approval.ts';
import type { AskRequest, SpendRequest } from '../../protocol/desk.ts';
import { formatCents } from '../../protocol/money.ts';
import type { Spend } from '../../protocol/spending.ts';
import { clip } from '../../protocol/text.ts';
import { type Asker, isTerminal } from './books.ts';

/** An app from before `asker` shows only the detail. */
const signed = (text: string, asker: Asker) =>
  isTerminal(asker) ? text : `${text}\n\nAsked by ${asker.name}`;

const whoAsks = ({ name }: Asker, { host, folder }: Pick<AskRequest, 'host' | 'folder'>) => ({
  name,
  host: host ?? null,
  folder: folder ?? null,
});

export function describeQuestion(request: AskRequest, asker: Asker): ApprovalContent {
  const { question } = request;
  const title = clip((question.split('\n', 1)[0] ?? '').trim(), 140);
  return {
    title,
    subject: question,
    detail: signed(question, asker),
    preview: [],
    omitted: null,
    risks: [],
    tool: null,
    asker: whoAsks(asker, request),
  };
}

/** Quoted as a shell would need it, so that where one argument ends is never in doubt. */
const commandLine = (words: string[]) =>
  words
    .map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`))
    .join(' ');

export function spendTitle({ cents, payee, purpose }: Pick<SpendRequest, 'cents' | 'payee' | 'purpose'>) {
  return `Spend ${formatCents(cents)}${payee ? ` to ${clip(payee, 60)}` : purpose ? ` for ${clip(purpose, 60)}` : ''}`;
}

export function describeSpend(request: SpendRequest, why: Spend['why'], asker: Asker): ApprovalContent {
  const { cents, tool, args, command, payee = null, purpose = null } = request;
  const sentence = [formatCents(cents), payee && `to ${payee}`, purpose && `for ${purpose}`]
    .filter(Boolean)
    .join(' ');
  const action = [command ? commandLine(command) : tool, args !== undefined && JSON.stringify(args)]
    .filter(Boolean)
    .join(' ');
  return {
    title: spendTitle(request),
    subject: `${sentence}: ${action}`,
    detail: signed(`Spend ${sentence}\n\n${action}`, asker),
    preview: command ? [`$ ${commandLine(command)}`] : [],
    omitted: null,
    risks: command ? ['runs_program'] : [],
    tool,
    spend: { cents, payee, purpose, why },
    asker: whoAsks(asker, request),
  };
}
