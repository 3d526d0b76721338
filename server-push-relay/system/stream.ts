import http from 'node:http';
import https from 'node:https';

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

export const stream: Stream = ({ url, headers, signal }) =>
  new Promise((resolve, reject) => {
    (url.startsWith('https:') ? https : http)
      .get(url, { headers, signal, agent: false }, (response) =>
        resolve({ status: response.statusCode ?? 0, chunks: response.setEncoding('utf8') }),
      )
      .on('error', reject);
  });
