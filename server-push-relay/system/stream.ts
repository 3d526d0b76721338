import { clientFor } from './connection.ts';

export interface OpenStream {
  status: number;
  /** Ends or throws when the connection does. */
  chunks: AsyncIterable<string>;
}

/** A GET whose reply is read as it arrives. It has no time limit: the caller ends it through `signal`. */
export type Stream = (request: {
  url: string;
  headers: Record<string, string>;
  signal: AbortSignal;
}) => Promise<OpenStream>;

export const stream: Stream = async ({ url, headers, signal }) => {
  const start = await clientFor(url);
  const request = start({ headers, signal });
  return new Promise((resolve, reject) => {
    request
      .on('response', (response) =>
        resolve({ status: response.statusCode ?? 0, chunks: response.setEncoding('utf8') }),
      )
      .on('error', reject)
      .end();
  });
};
