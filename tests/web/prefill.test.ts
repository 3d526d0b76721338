import { expect, test } from 'vitest';
import { codeFrom, suggestDeviceName } from '../../web/screens/pair/prefill.ts';

test.each([
  ['Mozilla/5.0 (Linux; Android 10; K) Chrome/130.0 Mobile Safari/537.36', 'Chrome on Android'],
  ['Mozilla/5.0 (iPhone; CPU iPhone OS 18_0 like Mac OS X) Mobile/15E148', 'Safari on iPhone'],
  ['Mozilla/5.0 (Windows NT 10.0) Chrome/130.0 Safari/537.36 Edg/130.0', 'Edge on Windows'],
  ['', 'Browser'],
])('%s is named %s', (userAgent, name) => {
  expect(suggestDeviceName(userAgent)).toBe(name);
});

test.each([
  ['abcd 1234', 'abcd 1234'],
  [' https://nod.example/a/b/#/pair/ABCD-1234\n', 'ABCD-1234'],
  ['https://nod.example/#/pair/%', '%'],
])('the code in %j is %s', (text, code) => {
  expect(codeFrom(text)).toBe(code);
});
