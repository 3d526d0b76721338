import { posix } from 'node:path';
import type { RuleOffer, RuleSpan } from '#protocol/rule.ts';
import { type Similar, similarName, similarSentence } from '#protocol/similar.ts';
import { clip } from '#protocol/text.ts';
import { sha256 } from '../system/secrets.ts';
import type { Entry } from './entry.ts';

/** What one rule allows. It has a scope for a session, and one for a project if the request has a project. */
export interface Grant {
  label: string;
  command: string | null;
  scopes: Partial<Record<RuleSpan, string>>;
}

/** A way to cover a request. Taking the offer makes a rule of each grant, and the request needs them all. */
export interface Reach {
  offer: RuleOffer;
  grants: Grant[];
}

const scopeOf = (...facts: unknown[]) => sha256(JSON.stringify(facts));

/** `folder` is relative to the workspace. A session can be resumed elsewhere, so its scope says where it ran too. */
function scopesOf(entry: Entry, folder: string, ...what: string[]): Grant['scopes'] {
  const project = entry.act?.project;
  return {
    session: scopeOf(entry.content.asker?.host, entry.folder, folder, what),
    project: project && scopeOf(project.id, posix.join(project.place, folder), what),
  };
}

const similarReach = (entry: Entry, parts: Similar[]): Reach => ({
  offer: { id: 'similar', label: 'Similar commands', description: similarSentence(parts) },
  grants: parts.map((part) => ({
    label: `Commands like ${similarName(part)}`,
    command: null,
    scopes: scopesOf(entry, part.folder, 'similar', part.command),
  })),
});

/** Nothing for what no rule may cover, whatever the passkey policy. */
export function reachesOf(entry: Entry): Reach[] {
  const { act, sessionId, content } = entry;
  const { subject, omitted, risks, spend, questions, approvalsNeeded } = content;
  if (!act || !sessionId || subject === null || omitted || spend || questions || approvalsNeeded) return [];
  if (act.kind === 'edit') {
    if (risks.length > 0 || act.paths.length === 0) return [];
    const offer = { id: 'edits', label: 'Edits inside this workspace' };
    const session = act.workspace ? `edits ${act.workspace}` : 'edits';
    const scopes = { ...scopesOf(entry, '', 'edits'), session };
    return [{ offer, grants: [{ label: offer.label, command: null, scopes }] }];
  }
  if (risks.some((risk) => risk !== 'runs_program')) return [];
  const exactly = (command: string, scopes: Grant['scopes']) => ({
    offer: { id: 'command', label: 'This exact command again' },
    grants: [{ label: `Run ${clip(command, 80)}`, command, scopes }],
  });
  const { exact, similar } = act;
  return [
    ...(exact ? [exactly(exact.text, scopesOf(entry, exact.folder, 'command', exact.hash))] : []),
    // All that some boxes can say, and the scope of the rules that format 2 stored.
    exactly(subject, { session: sha256(JSON.stringify({ ...content, shipment: undefined })) }),
    ...(similar ? [similarReach(entry, similar)] : []),
  ];
}

/** The reach that an offer stands for. */
export const reachOf = (entry: Entry, offerId: string | undefined) =>
  reachesOf(entry).find(({ offer }) => offer.id === offerId);

export function offersOf(entry: Entry): RuleOffer[] {
  const folder = entry.act?.project?.folder;
  return reachesOf(entry)
    .filter(({ offer }, index, all) => all.findIndex((first) => first.offer.id === offer.id) === index)
    .map(({ offer, grants }) => (grants[0]?.scopes.project ? { ...offer, project: folder } : offer));
}
