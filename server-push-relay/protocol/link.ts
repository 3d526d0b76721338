// Apart from terminal.ts, since a hook needs these and no schema.

/** Raise it whenever one end of `/agent/terminal/*` could misread the other. */
export const LINK_VERSION = 2;

/** In one report. */
export const MOST_EVENTS = 200;
