import type { Boxes } from '../boxes/boxes.ts';
import type { Inbox } from '../inbox/inbox.ts';
import type { Store } from '../store/store.ts';
import type { World } from '../system/world.ts';
import { sessionActions } from './actions.ts';
import { BudgetWatch } from './budget-watch.ts';
import { followDenials } from './denials.ts';
import { SessionDirectory } from './directory.ts';
import { Missions } from './missions.ts';
import { noteDelivery } from './notes.ts';
import { Once } from './once.ts';
import { sessionReading } from './reading.ts';
import { TurnLog } from './turn-log.ts';
import { Turns } from './turns.ts';

export type Sessions = ReturnType<typeof createSessions>;

export function createSessions(store: Store, boxes: Boxes, inbox: Inbox, world: World) {
  const { ledger } = inbox;
  const { clock } = world;
  const directory = new SessionDirectory(store, boxes, ledger, world);
  const log = new TurnLog(store);
  const missions = new Missions(directory, boxes, world);
  const reading = sessionReading(boxes, directory, log, clock);
  const budgets = new BudgetWatch(directory, reading.refreshUsage);
  const checkBudget = budgets.check.bind(budgets);
  const turns = new Turns(log, directory, boxes, checkBudget, world);
  followDenials(ledger, turns, log, directory, world);
  const actions = sessionActions({
    boxes,
    directory,
    turns,
    once: new Once(store, clock),
    checkBudget,
    clock,
  });

  // The report has to be taken now: the box gives none during the next turn, or after a restart.
  turns.on('ended', (_turn, session) => void reading.refreshUsage(session).catch(() => {}));

  function endOrphans() {
    turns.endOrphans();
    directory.endOrphans();
  }
  boxes.on('removed', (boxId) => {
    turns.dropAll(boxId);
    directory.deleteAll(boxId);
  });

  return {
    directory,
    turns,
    missions,
    budgets,
    ...reading,
    ...actions,
    ...noteDelivery(inbox, boxes, actions.prompt, (ref) => directory.view(directory.get(ref)), world),
    endOrphans,
  };
}
