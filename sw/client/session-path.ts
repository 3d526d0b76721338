export interface SessionRef {
  boxId: string;
  id: string;
}

export const boxPath = (boxId: string) => `api/boxes/${encodeURIComponent(boxId)}`;

export const sessionPath = ({ boxId, id }: SessionRef) =>
  `${boxPath(boxId)}/sessions/${encodeURIComponent(id)}`;
