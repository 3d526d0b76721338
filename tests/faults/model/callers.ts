const RENEW_MS = 5_000;

/** A script that spends under a lease, as `nod spend` does: it repeats its request, and runs once it is granted. */
export function startCaller(rig, text: string) {
  const request = { task: text, tool: 'buy', purpose: text, cents: 500, attempt: 'run', leaseSeconds: 20 };
  const caller = { alive: true, granted: 0, task: text, questionId: undefined };

  async function repeat() {
    if (!caller.alive) return;
    // The relay may be stopped, or its disk full.
    const reply = await rig.relay.desk
      .apiFor()
      .spend(request, 0)
      .catch(() => ({ pending: true }));
    if (reply.granted) caller.granted++;
    else if (reply.pending) rig.clock.after(RENEW_MS, repeat);
  }

  void repeat();
  const sql = 'SELECT questionId FROM desk_calls JOIN desk_tasks ON taskId = desk_tasks.id WHERE name = ?';
  caller.questionId = rig.relay.store.get(sql, text).questionId;
  return caller;
}
