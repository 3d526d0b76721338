// Being loaded is all that this is for. See web/state/takeover.ts.
postMessage('loaded');
