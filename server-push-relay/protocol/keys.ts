/** A box's id never holds a slash, so this is unique across boxes. */
export const sessionKey = (boxId: string, sessionId: string) => `${boxId}/${sessionId}`;
