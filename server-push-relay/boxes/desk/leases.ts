interface Lease {
  termMs: number;
  silentMs: number;
  heldRequests: number;
}

/** The stored term after a repeated request. What any caller asked for with no lease is kept for that caller. */
export const termAfter = (storedMs: number | null, leaseSeconds: number | undefined) =>
  storedMs !== null && leaseSeconds !== undefined ? storedMs : null;

export const termOf = (leaseSeconds: number | undefined) =>
  leaseSeconds === undefined ? null : Math.ceil(leaseSeconds * 1000);

/**
 * How long the caller of each leased question or call has been silent. It is kept in memory, so that a renewal costs
 * no write, and it counts only time in which the relay was listening.
 */
export class Leases {
  readonly #leases = new Map<string, Lease>();

  renew({ id, leaseMs }: { id: string; leaseMs: number | null }) {
    if (leaseMs === null) return this.end(id);
    const lease = this.#leases.get(id) ?? { termMs: leaseMs, silentMs: 0, heldRequests: 0 };
    lease.silentMs = 0;
    this.#leases.set(id, lease);
  }

  renewAll() {
    for (const lease of this.#leases.values()) lease.silentMs = 0;
  }

  end(id: string) {
    this.#leases.delete(id);
  }

  /** A caller is alive for as long as its request is held open. */
  async during(id: string, held: Promise<void>) {
    const lease = this.#leases.get(id);
    if (!lease) return held;
    lease.heldRequests++;
    await held;
    lease.heldRequests--;
  }

  /** Counts `ms` of listening, and gives the ids whose term is over. They are given again until they are ended. */
  pass(ms: number): string[] {
    const over: string[] = [];
    for (const [id, lease] of this.#leases) {
      if (lease.heldRequests === 0) lease.silentMs += ms;
      if (lease.silentMs > lease.termMs) over.push(id);
    }
    return over;
  }
}
