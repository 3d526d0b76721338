import * as z from 'zod/mini';

const orMissing = <T extends z.ZodMiniType>(schema: T) => z.catch(z.optional(schema), undefined);

/** The protocol's `NoticeData`, read so that a newer relay's words or one bad field cost only that field. */
const Data = z.catch(
  z.object({
    type: orMissing(z.string()),
    id: orMissing(z.string()),
    digest: orMissing(z.string()),
    expiresAt: orMissing(z.nullable(z.number())),
    actions: orMissing(z.array(z.object({ action: z.string(), title: z.string() }))),
    pending: orMissing(z.number()),
    sentAt: orMissing(z.number()),
    /** Where a tap leads. Kept here because only Safari remembers a notification's `navigate`. */
    route: orMissing(z.string()),
  }),
  {},
);

const Notice = z.object({
  title: z.string().check(z.minLength(1)),
  body: orMissing(z.string()),
  tag: orMissing(z.string()),
  silent: orMissing(z.boolean()),
  data: Data,
});
export type Notice = z.infer<typeof Notice>;

const Pushed = z.extend(Notice, { navigate: orMissing(z.string()) });

/** Only the fragment is taken, so a push cannot lead out of the app. */
const routeIn = (address = '') => /#\/.*/.exec(address)?.[0];

interface Push {
  data: { json(): { notification?: unknown } } | null;
  notification?: unknown;
}

const UNREADABLE: Notice = {
  title: 'Nod',
  body: 'Something may need your answer. Open Nod to see.',
  tag: 'unreadable',
  data: {},
};

export const readNoticeData = (data: unknown) => Data.parse(data);

/** Always something to show: a push that shows nothing costs the subscription. */
export function readNotice(push: Push): Notice {
  try {
    // Safari hands over a declarative message already parsed, and no data.
    const { navigate, ...notice } = Pushed.parse(push.notification ?? push.data?.json().notification);
    if (notice.data.type === 'ask') return notice;
    return { ...notice, data: { ...notice.data, actions: [], route: routeIn(navigate) } };
  } catch {
    return UNREADABLE;
  }
}
