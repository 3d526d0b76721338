import type { Relay } from '../../relay.ts';
import type { Route } from '../route.ts';
import { approvalRoutes } from './approvals.ts';
import { boxRoutes } from './boxes.ts';
import { deskRoutes } from './desk.ts';
import { deviceRoutes } from './devices.ts';
import { gateRoutes } from './gate.ts';
import { historyRoutes } from './history.ts';
import { ntfyRoutes } from './ntfy.ts';
import { peopleRoutes } from './people.ts';
import { pushRoutes } from './push.ts';
import { sessionRoutes } from './sessions.ts';
import { spendingRoutes } from './spending.ts';
import { stateRoutes } from './state.ts';
import { terminalRoutes } from './terminal.ts';
import { unconfirmedRoutes } from './unconfirmed.ts';

export const allRoutes = (relay: Relay): Route[] =>
  [
    stateRoutes,
    approvalRoutes,
    historyRoutes,
    sessionRoutes,
    boxRoutes,
    deviceRoutes,
    peopleRoutes,
    unconfirmedRoutes,
    gateRoutes,
    pushRoutes,
    ntfyRoutes,
    spendingRoutes,
    deskRoutes,
    terminalRoutes,
  ].flatMap((routes) => routes(relay));
