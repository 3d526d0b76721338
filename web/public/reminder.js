// Loading this is all that it is for. See web/state/takeover.ts.
