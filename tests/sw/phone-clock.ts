import type { Phone } from '../support/phone.ts';

function skew(ms: number) {
  globalThis.trueNow ??= Date.now;
  Date.now = () => globalThis.trueNow() + ms;
}

/** Sets the phone's clock `ms` off the true time, in its pages and its worker. The app reads only `Date.now`. */
export async function setClockOff(phone: Phone, ms: number) {
  await phone.context.addInitScript(skew, ms);
  for (const scope of [await phone.worker.running(), ...phone.pages()]) await scope.evaluate(skew, ms);
}
